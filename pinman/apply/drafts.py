"""Files that wait beside their targets, and the journal by which a later run clears them."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

JOURNAL = ".pinman-journal"
NEW, OLD = ".pinman-new", ".pinman-old"


def draft(file: Path, suffix: str) -> Path:
    """In the same directory, since a rename cannot leave its file system. No engine reads it."""
    return file.with_name(f".{file.name}{suffix}")


def is_inside(top: Path, file: Path) -> bool:
    """Whether `file` is in the work tree, with no symlink on the way to it."""
    return (
        file.is_relative_to(top)
        and os.path.realpath(file) == str(file)
        and ".git" not in (part.lower() for part in file.relative_to(top).parts)
    )


def stage(file: Path, suffix: str, content: bytes, like: os.stat_result | None) -> None:
    path = draft(file, suffix)
    path.unlink(missing_ok=True)
    with open(path, "xb") as out:
        if like:
            if sys.platform != "win32":
                with suppress(OSError):  # only root may, and it is root that would take them over
                    os.chown(path, like.st_uid, like.st_gid)
            os.chmod(path, stat.S_IMODE(like.st_mode))
        out.write(content)
    if like and suffix == OLD:
        os.utime(path, ns=(like.st_atime_ns, like.st_mtime_ns))


@contextmanager
def drafting(top: Path, files: Iterable[Path]) -> Iterator[None]:
    """One writer at a time. Clears the drafts of a run that was killed, and in the end its own."""
    with _alone(top):
        _clear(top)
        try:
            if names := b"\0".join(bytes(file.relative_to(top)) for file in files):
                with open(top / JOURNAL, "xb") as journal:
                    journal.write(names)
            yield
        finally:
            with suppress(OSError):  # the journal stays, for the next run
                _clear(top)


def _clear(top: Path) -> None:
    journal = top / JOURNAL
    if journal.is_file() and not journal.is_symlink():
        for name in journal.read_bytes().split(b"\0"):
            file = top / os.fsdecode(name)
            if file != top and is_inside(top, file):
                for suffix in (NEW, OLD):
                    with suppress(FileNotFoundError, NotADirectoryError):
                        draft(file, suffix).unlink()
        journal.unlink()


@contextmanager
def _alone(top: Path) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    directory = os.open(top, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(directory, fcntl.LOCK_EX)
        yield
    finally:
        os.close(directory)
