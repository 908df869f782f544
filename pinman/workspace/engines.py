"""Which engine each directory is run with. One estate can mix them."""

import contextlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from pinman.model.engine import Engine
from pinman.workspace import names
from pinman.workspace.files import Disk, join, parent
from pinman.workspace.locks import Locks

_VALUE = r"(?m) ^ [ \t]*+ {tool} (?P<version> [^\s\#]++ )"
_VERSION_FILES = [  # the first that names an engine wins
    (name, engine, re.compile(_VALUE.format(tool=tool), re.VERBOSE))
    for name, engine, tool in (
        (".opentofu-version", Engine.OPENTOFU, ""),
        (".terraform-version", Engine.TERRAFORM, ""),
        (".tool-versions", Engine.OPENTOFU, r"opentofu [ \t]++"),
        (".tool-versions", Engine.TERRAFORM, r"terraform [ \t]++"),
    )
]
_VERSION_FILE_NAMES = frozenset(name for name, _, _ in _VERSION_FILES)

Pins = dict[Engine, tuple[str, str]]
"""For each engine, the version file that names it and the version there."""


class Engines:
    """`top` is the highest directory whose version files count; `estate` is all that may vote."""

    def __init__(self, disk: Disk, locks: Locks, top: str, estate: Sequence[str]) -> None:
        self._disk, self._locks, self._top, self._estate = disk, locks, top, estate
        self._nearest: dict[str, tuple[Pins, Pins]] = {}

    def detect(self, directory: str) -> tuple[Engine, str]:
        return self._evidence(directory) or self._usual

    def pinned(self, directory: str, engine: Engine) -> str | None:
        found = self._pins(directory)[1].get(engine)
        return found[1].removeprefix("v") if found else None

    @cached_property
    def _usual(self) -> tuple[Engine, str]:
        votes: Counter[Engine] = Counter()
        for directory in self._estate:
            with contextlib.suppress(OSError):
                votes.update(found[0] for found in [self._evidence(directory)] if found)
        if not votes:
            return Engine.TERRAFORM, "nothing names an engine"
        tofu = votes[Engine.OPENTOFU] > votes[Engine.TERRAFORM]
        return Engine.OPENTOFU if tofu else Engine.TERRAFORM, "as the rest of the estate"

    def _evidence(self, directory: str) -> tuple[Engine, str] | None:
        if lock := self._locks.read(directory).content:
            hosts = {address.host for address in lock.entries}
            # OpenTofu may be told to use Terraform's registry; the reverse is all but unheard of.
            if Engine.OPENTOFU.host in hosts or lock.header is Engine.OPENTOFU:
                return Engine.OPENTOFU, "from its lock"
            if Engine.TERRAFORM.host in hosts or lock.header:
                return Engine.TERRAFORM, "from its lock"
        files = self._disk.listing(directory).files
        if any(name.endswith(names.TOFU_SUFFIXES) and name[0] != "." for name in files):
            return Engine.OPENTOFU, "it has .tofu files"
        nearest = self._pins(directory)[0]
        if len(nearest) == 1:
            [(engine, (file, _))] = nearest.items()
            return engine, f"from {file}"
        return None

    def _pins(self, directory: str) -> tuple[Pins, Pins]:
        """What the nearest version files say, and the nearest pin of each engine."""
        chain = [directory]
        while chain[-1] not in self._nearest and chain[-1] != self._top:
            above = parent(chain[-1])
            if above.count("..") > self._top.count(".."):
                break
            chain.append(self._disk.real(above) if above.startswith("..") else above)
        inherited: tuple[Pins, Pins] = ({}, {})
        for step in reversed(chain):
            if step not in self._nearest:
                own = self._read(step)
                self._nearest[step] = (own or inherited[0], inherited[1] | own)
            inherited = self._nearest[step]
        return inherited

    def _read(self, directory: str) -> Pins:
        pins: Pins = {}
        with contextlib.suppress(OSError):
            present = _VERSION_FILE_NAMES.intersection(self._disk.listing(directory).files)
            for name, engine, pattern in _VERSION_FILES if present else ():
                file = join(directory, name)
                text = (
                    self._disk.read(file).decode("utf-8-sig", "replace") if name in present else ""
                )
                if match := pattern.search(text):
                    pins.setdefault(engine, (file, match["version"]))
        return pins
