"""Which policy file governs a directory."""

import os
from pathlib import Path

POLICY_NAME = "pinman.toml"


def find_policy(start: Path, top: Path | None) -> Path | None:
    """The nearest policy from `start` up to `top`, or up to the file system's root without one.

    The result is absolute, with the symlinks among its directories resolved.
    """
    start = start.resolve()
    top = top and top.resolve()
    for directory in (start, *start.parents):
        if top and not directory.is_relative_to(top):
            break
        # A broken link counts: skipping it would run the gate on the defaults without a word.
        if os.path.lexists(directory / POLICY_NAME):
            return directory / POLICY_NAME
    return None
