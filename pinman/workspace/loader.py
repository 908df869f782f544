"""Directories to modules. Each distinct file is parsed once, as estates are mostly copies."""

import errno
from collections.abc import Iterator

from msgspec import Struct

from pinman.model.answers import Cause, Unknown
from pinman.model.config import LOCK_FILE, Module
from pinman.model.engine import Engine
from pinman.workspace import names, reader
from pinman.workspace.facts import Facts
from pinman.workspace.files import Files, InSubmodule, Listing, join
from pinman.workspace.merge import ModuleBuilder

_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ELOOP)

_Content = tuple[bytes, bool, bool]  # a file's bytes, and whether it is JSON and a test


class Loaded(Struct):
    """A loader's work on the estate, for another process. Files name their content by index."""

    distinct: list[tuple[_Content, Facts]]
    files: dict[str, int]
    modules: list[tuple[Module, bool]]


def unreadable(error: OSError) -> Unknown:
    cause = Cause.UNSUPPORTED if isinstance(error, InSubmodule) else Cause.FAILED
    return Unknown(f"cannot be read: {(error.strerror or str(error)).lower()}", cause)


class Loader:
    def __init__(self) -> None:
        self._facts: dict[_Content, Facts] = {}
        self._modules: dict[tuple[Files, str, Engine, bool], Module] = {}
        self._distinct: dict[bytes, bytes] = {}
        self.contents: dict[tuple[str, str], bytes] = {}
        """Each file's bytes by package and path, for what is only parsed on demand."""

    def fork(self) -> "Loader":
        """One for other versions of the files, which parses nothing that this one has."""
        other = Loader()
        other._facts, other._distinct = self._facts, self._distinct
        other.contents = self.contents.copy()
        return other

    def export(self) -> Loaded:
        index = {data: number for number, (data, _, _) in enumerate(self._facts)}
        files = {file: index[data] for (_, file), data in self.contents.items()}
        modules = [(module, key[-1]) for key, module in self._modules.items()]
        return Loaded(list(self._facts.items()), files, modules)

    def adopt(self, disk: Files, loaded: Loaded) -> None:
        self._facts.update(loaded.distinct)
        for file, number in loaded.files.items():
            self.contents[disk.package, file] = loaded.distinct[number][0][0]
        for module, with_tests in loaded.modules:
            self._modules[disk, module.path, module.engine, with_tests] = module

    def load(self, files: Files, path: str, engine: Engine, *, as_root: bool = False) -> Module:
        """Test files count only `as_root`. Raises `OSError` if the directory cannot be listed."""
        listing = files.listing(path)
        tests = list(_test_files(files, path, listing, engine)) if as_root else []
        key = (files, path, engine, bool(tests))
        if key not in self._modules:
            builder = ModuleBuilder(path, files.package, engine)
            for file, name in config_files(files, path, engine):
                if facts := self.read(files, file, name, builder):
                    builder.add(file, facts, override=names.is_override(name))
            for file, name in tests:
                if facts := self.read(files, file, name, builder):
                    builder.add_test(file, facts)
            fallback = next((n for n in listing.files if names.is_config(n)), LOCK_FILE)
            self._modules[key] = builder.build(join(path, fallback))
        return self._modules[key]

    def read(self, files: Files, file: str, name: str, builder: ModuleBuilder) -> Facts | None:
        try:
            data = files.read(file)
        except OSError as error:
            if error.errno in _LEADS_NOWHERE:
                link = join(builder.path, name)
                builder.refuse(link, 1, "this symlink does not lead to a file", hides=True)
            else:
                builder.leave_unread(file, unreadable(error))
            return None
        data = self.contents[files.package, file] = self._distinct.setdefault(data, data)
        return self.facts(name, data)

    def facts(self, name: str, data: bytes) -> Facts:
        is_test = not name.endswith(names.CONFIG_SUFFIXES)
        key = (data, name.endswith(".json"), is_test)
        if key not in self._facts:
            extract = reader.read_test if is_test else reader.read_config
            self._facts[key] = extract(reader.parse_file(name, data))
        return self._facts[key]


def config_files(files: Files, path: str, engine: Engine) -> list[tuple[str, str]]:
    """Where each file really is, and its name in the directory, with override files last."""
    listing = files.listing(path)
    found = sorted(names.read_by(engine, listing.files, names.CONFIG), key=names.is_override)
    return [(locate(files, path, listing, name), name) for name in found]


def locate(files: Files, path: str, listing: Listing, name: str) -> str:
    """A file that is symlinked into many directories is one file, with one set of findings."""
    return files.real(join(path, name)) if name in listing.links else join(path, name)


def _test_files(
    files: Files, path: str, listing: Listing, engine: Engine
) -> Iterator[tuple[str, str]]:
    for name in names.read_by(engine, listing.files, names.TESTS):
        yield locate(files, path, listing, name), name
    if "tests" in listing.directories or "tests" in listing.links:
        tests = files.real(join(path, "tests"))
        try:
            inner = files.listing(tests)
        except OSError:
            return  # the walk reports a directory that it cannot list
        for name in names.read_by(engine, inner.files, names.TESTS):
            yield locate(files, tests, inner, name), f"tests/{name}"
