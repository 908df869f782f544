"""How long steps show that they are moving."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, items: Iterable[T], label: str, total: int, /) -> Iterable[T]: ...


def silent(items: Iterable[T], label: str, total: int, /) -> Iterable[T]:
    return items
