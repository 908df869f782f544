"""Writing a set of changes: all of them, or none."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pinman.apply.drafts import JOURNAL, NEW, OLD, draft, drafting, is_inside, stage
from pinman.model.change import FileChange
from pinman.vcs import find_top


class NotWritten(Exception):
    """The message names the file and the cause, and says what became of the others."""


def write_changes(base: Path, changes: Iterable[FileChange]) -> None:
    """`base` is the estate, absolute and with no symlinks. Equal changes count as one.

    An error or an interrupt puts every file back. A kill leaves each file whole, old or new, and
    drafts that the next call clears, even a call with no changes.
    """
    top = find_top(base) or base
    files: dict[Path, FileChange] = {}
    for change in changes:
        file = Path(os.path.normpath(base / change.path))
        if not is_inside(top, file):
            raise _refused(change.path, "it is a symlink, or lies outside the work tree")
        if files.setdefault(file, change) != change:
            raise _refused(change.path, "it would be changed in two different ways")
    files = {file: change for file, change in files.items() if change.before != change.after}
    with _naming(JOURNAL), drafting(top, files):
        for file, change in files.items():
            with _naming(change.path):
                _stage(file, change)
        _swap(files)


def _stage(file: Path, change: FileChange) -> None:
    _check(file, change)
    like = None
    if change.before is not None:
        like = file.stat()
        stage(file, OLD, change.before, like)  # so that going back needs no room on the disk
    if change.after is not None:
        stage(file, NEW, change.after, like)


def _check(file: Path, change: FileChange) -> None:
    if _content(file) != change.before:
        raise _refused(change.path, "it has changed since it was read")


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _swap(files: dict[Path, FileChange]) -> None:
    begun: list[Path] = []
    try:
        for file, change in files.items():
            with _naming(change.path):
                _check(file, change)
                begun.append(file)  # first, since an interrupt may come just after the rename
                _put(file, NEW, change.after)
    except BaseException:
        _roll_back({file: files[file] for file in begun})
        raise


def _roll_back(files: dict[Path, FileChange]) -> None:
    stuck = []
    for file, change in files.items():
        try:
            if _content(file) == change.after:
                _put(file, OLD, change.before)
        except OSError:
            stuck.append(change.path)
    if stuck:
        raise NotWritten(f"writing failed midway, and these stay changed: {', '.join(stuck)}")


def _put(file: Path, suffix: str, content: bytes | None) -> None:
    if content is None:
        file.unlink()
    else:
        os.replace(draft(file, suffix), file)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _refused(path, error.strerror or str(error)) from None


def _refused(path: str, reason: str) -> NotWritten:
    return NotWritten(f"cannot write {path}: {reason}; no file was changed")
