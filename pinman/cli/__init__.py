"""Arguments, wiring and exit codes."""

import sys

from pinman import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:  # scripts ask this often, and it needs no imports
        print(f"pinman {__version__}")
        return
    import gc

    from pinman.cli.app import app

    # A run builds millions of small objects and frees few: collecting them costs a fifth of it.
    gc.disable()
    app(prog_name="pinman")
