"""Mending one work tree's `.gitignore` files. git itself is asked what each edit would do."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from pinman import hcl
from pinman.edit import ignore_file
from pinman.edit.lines import encode
from pinman.vcs.trial import ignore_lines_with
from pinman.workspace.files import join, parent

_NAME = ".gitignore"

_Lines = dict[str, tuple[str, int, str]]
"""For each lock that is ignored, the deciding file, line and pattern."""


class IgnoreFiles:
    """`locks` are those of all roots, from `top`. Any of `held` that is ignored stays so.

    It stays under the same pattern too, since a baseline knows the finding by that.
    """

    def __init__(self, top: Path, locks: set[str], held: set[str]) -> None:
        self._top, self._locks = top, locks
        directories = {"."}
        for directory in map(parent, locks | held):
            while directory not in directories:
                directories.add(directory)
                directory = parent(directory)
        names = (join(directory, _NAME) for directory in sorted(directories))
        # git follows no symlink to an ignore file.
        found = (n for n in names if os.path.isfile(top / n) and not os.path.islink(top / n))
        self._original = {name: (top / name).read_bytes() for name in found}
        self._files = dict(self._original)
        self._held = self._ignored(held, {})

    @property
    def changed(self) -> dict[str, bytes]:
        return {
            name: data for name, data in self._files.items() if data != self._original.get(name)
        }

    def let_through(self, asked: set[str]) -> _Lines:
        """Mending the deciding line can bring another to light. Gives what stays ignored."""
        lines = self._ignored(self._locks, {})
        # Nothing can be let through from a directory that is itself ignored.
        broad = [
            each
            for each in asked & lines.keys()
            if not ignore_file.names_only_locks(lines[each][2])
        ]
        trial = {join(parent(lock), _NAME): ignore_file.EVERY_LOCK for lock in broad}
        asked = (asked - self._ignored(broad, trial).keys()) | (self._locks - lines.keys())
        # Each round takes a line out, or overrules it, so there are no more rounds than lines.
        for _ in range(sum(data.count(b"\n") + 1 for data in self._files.values()) + 1):
            if causes := {lock: lines[lock] for lock in sorted(asked & lines.keys())}:
                self._mend(causes)
                lines = self._ignored(self._locks, {})
        return lines

    def _ignored(self, locks: Collection[str], trial: Mapping[str, str]) -> _Lines:
        """With the texts of `trial` in place of those files'."""
        files = {name: encode(text) for name, text in trial.items()}
        return ignore_lines_with(self._top, self._files | files, locks) if locks else {}

    def _mend(self, causes: _Lines) -> None:
        by_line: dict[tuple[str, int, str], list[str]] = defaultdict(list)
        for lock, (file, line, pattern) in causes.items():
            # What lies outside the work tree is overruled from its top.
            by_line[(file, line, pattern) if file in self._files else (_NAME, 0, "")].append(lock)
        for (file, line, pattern), locks in sorted(by_line.items(), reverse=True):
            if os.path.islink(self._top / file):
                raise OSError(f"{file} is a symlink, which git does not read")
            text = hcl.decode(self._files.get(file, b""))
            spent = set(_negations(file, self._locks))
            mended = ignore_file.for_every_lock(text, line, pattern, spent)
            held = _below(file, self._held)
            after = self._ignored(held, {file: mended})
            if any(lock not in after or after[lock][2] != self._held[lock][2] for lock in held):
                mended = ignore_file.with_lines(text, _negations(file, locks), line)
            self._files[file] = encode(mended)


def _below(file: str, locks: Iterable[str]) -> list[str]:
    return [lock for lock in locks if lock.startswith(file.removesuffix(_NAME))]


def _negations(file: str, locks: Iterable[str]) -> list[str]:
    start = len(file.removesuffix(_NAME))
    return [ignore_file.one_lock(lock[start:]) for lock in _below(file, locks)]
