"""CI files as dicts, lists and `Text`. Nothing assumes that they have the right shape."""

import posixpath
from collections.abc import Iterator
from typing import Any

from pinman.model.finding import Place
from pinman.workspace.ci.text import UNKNOWN, Text
from pinman.workspace.pins import PinFiles

Mapping = dict[str, Any]


class Reference(list[Any]):
    """GitLab's `!reference [job, key]`."""


def mapping(value: object) -> Mapping:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """One item may stand for a list of it."""
    return value if type(value) is list else [value] if value else []


def text_at(value: object, *keys: str) -> Text | None:
    for key in keys:
        value = mapping(value).get(key)
    return value if isinstance(value, Text) and value else None


class Documents:
    """Paths are relative to `home`, the directory that CI checks out."""

    def __init__(self, files: PinFiles, home: str) -> None:
        self.files, self.home = files, home
        self._loaded: dict[str, Mapping | None] = {}

    def in_estate(self, path: str) -> str:
        disk = self.files.disk
        return disk.relative(disk.base / self.home / path)

    def text(self, path: str) -> str | None:
        is_inside = UNKNOWN not in path and not posixpath.normpath(path).startswith(("..", "/"))
        return self.files.text(self.in_estate(path)) if is_inside else None

    def is_there(self, path: str) -> bool:
        return self.text(path) is not None or self.in_estate(path) in self.files.gaps

    def names(self, directory: str) -> list[str]:
        try:
            return self.files.disk.listing(self.in_estate(directory)).files
        except OSError:
            return []

    def load(self, path: str) -> Mapping | None:
        """None if it is not there or not valid."""
        if path not in self._loaded:
            text = self.text(path)
            self._loaded[path] = None if text is None else self._parse(text, self.in_estate(path))
        return self._loaded[path]

    def _parse(self, text: str, file: str) -> Mapping | None:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            # The C parser, where it is installed, refuses some valid YAML.
            nodes = list(YAML(typ="safe", pure=True).compose_all(text))
            # GitLab puts a header document before the jobs.
            document = _convert(nodes[-1], file, {}) if nodes else {}
        except (YAMLError, RecursionError, AssertionError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            where = f" at line {mark.line + 1}" if mark else ""
            self.files.refuse(file, f"it is not valid YAML{where}")
            return None
        if not isinstance(document, dict):
            self.files.refuse(file, "it is not a YAML mapping")
            return None
        return document


def _convert(node: Any, file: str, done: dict[int, Any]) -> Any:
    """An alias shares its anchor's value, so that aliases of aliases cost nothing."""
    if id(node) not in done:
        value: Any
        if node.id == "scalar":
            text = "" if str(node.tag).endswith(":null") else node.value
            value = Text(text, Place(file, node.start_mark.line + 1), not node.style)
        elif node.id == "sequence":
            items = [_convert(item, file, done) for item in node.value]
            value = Reference(items) if str(node.tag) == "!reference" else items
        else:
            value = dict(_pairs(node, file, done))
        done[id(node)] = value
    return done[id(node)]


def _pairs(node: Any, file: str, done: dict[int, Any]) -> Iterator[tuple[str, Any]]:
    pairs = [(k.value, _convert(v, file, done)) for k, v in node.value if k.id == "scalar"]
    for merged in (each for key, value in pairs if key == "<<" for each in listed(value)[::-1]):
        yield from mapping(merged).items()
    yield from (pair for pair in pairs if pair[0] != "<<")
