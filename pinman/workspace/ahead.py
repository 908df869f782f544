"""A second core reads and parses a large estate while the first starts up, walks it and asks git.

This only ever saves time: whatever the other process does not deliver is read here.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Self

from msgspec import Struct, msgpack

from pinman.workspace.child import Child, has_spare_core
from pinman.workspace.facts import Facts
from pinman.workspace.files import Disk, Listing, join
from pinman.workspace.loader import Content, Loader
from pinman.workspace.names import is_config

LARGE = 100
"""The number of directories from which a second process pays for itself."""
# To read a batch, then parse it, then merge it is a tenth faster than to take turns for each file.
_BATCH = 24


class _Delivery(Struct, array_like=True):
    """`files` gives each one's content as an index into all that has been `new` so far."""

    directories: list[str]
    new: list[tuple[str, bytes, Facts]]
    files: dict[str, int]


class ReadAhead:
    """The disk and the loader for one scan of `base`. Reading starts at once."""

    def __init__(self, base: Path) -> None:
        self.disk, self.loader = Disk(base), Loader()
        self._child: Child | None = None
        self._has_listings = False
        directories = _likely_directories(self.disk)
        if has_spare_core() and len(first := list(islice(directories, LARGE))) == LARGE:
            with suppress(OSError):
                self._child = Child(_messages(self.disk, chain(first, directories)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def take_listings(self) -> None:
        if not self._has_listings and self._child and (message := self._child.receive()):
            self.disk.listings |= msgpack.decode(message, type=dict[str, Listing])
            self._has_listings = True

    def as_ready(self, paths: Sequence[str]) -> Iterator[str]:
        """Each of `paths`, once the loader has its files. Rather than wait, read from the end."""
        loader, waiting = self.loader, dict.fromkeys(paths)
        delivered: list[Content] = []
        while waiting:
            self.take_listings()
            if self._has_listings and self._child and (message := self._child.receive()):
                delivery = msgpack.decode(message, type=_Delivery)
                delivered += (loader.learn(*new) for new in delivery.new)
                loader.ready = {file: delivered[index] for file, index in delivery.files.items()}
                batch = [path for path in delivery.directories if path in waiting]
            else:
                batch = list(islice(reversed(waiting), _BATCH))
                loader.ready = _read(self.disk, batch, loader)
            for path in batch:
                del waiting[path]
                yield path
        loader.ready = {}


_early: dict[Path, ReadAhead] = {}


def start_early(path: str) -> ReadAhead:
    """For the next scan of `path`, if one comes. No file may be changed before then."""
    base = Path(path).resolve()
    ahead = _early[base] = ReadAhead(base)
    return ahead


def take_or_start(base: Path) -> ReadAhead:
    return _early.pop(base, None) or ReadAhead(base)


def _likely_directories(disk: Disk) -> Iterator[str]:
    """A guess at where the walk will go, since git has not yet said what it ignores."""
    ahead = ["."]
    while ahead:
        directory = ahead.pop()
        with suppress(OSError):
            for name in reversed(disk.listing(directory).directories):
                if name[0] != "." and name != "node_modules":
                    ahead.append(join(directory, name))
            yield directory


def _messages(disk: Disk, directories: Iterator[str]) -> Iterator[bytes]:
    """All listings, and then the deliveries."""
    configured = iter([d for d in directories if any(map(is_config, disk.listing(d).files))])
    yield msgpack.encode(disk.listings)
    loader = Loader()
    indexes: dict[int, int] = {}
    while batch := list(islice(configured, _BATCH)):
        delivery = _Delivery(batch, [], {})
        for file, (data, facts) in _read(disk, batch, loader).items():
            if id(facts) not in indexes:
                indexes[id(facts)] = len(indexes)
                delivery.new.append((file, data, facts))
            delivery.files[file] = indexes[id(facts)]
        yield msgpack.encode(delivery)


def _read(disk: Disk, directories: list[str], loader: Loader) -> dict[str, Content]:
    """Symlinks, and large or unreadable files, are left to the loader, which knows what to say."""
    found = {}
    for directory in directories:
        listing = disk.listing(directory)
        for name in filter(is_config, listing.files):
            try:
                if name not in listing.links:
                    file = join(directory, name)
                    found[file] = disk.read_small(file)
            except OSError:
                continue
    return {file: loader.learn(file, data) for file, data in found.items() if data}
