"""Phrases that several rules share."""

from collections.abc import Iterable

from pinman.model.estate import Resolved
from pinman.model.finding import Note
from pinman.model.tree import Declared


def unless_unread(root: Resolved) -> str:
    """What a claim about a whole tree must add when part of the tree is unknown."""
    return "" if root.whole else " in what could be read"


def constraint_notes(declared: Iterable[Declared]) -> tuple[Note, ...]:
    return tuple(
        Note(each.declaration.place, f"{each.declaration.constraint}{_through(each)}")
        for each in declared
        if each.declaration.constraint.terms
    )


def _through(declared: Declared) -> str:
    return f" comes through {'.'.join(declared.visit.via)}" if declared.visit.via else ""
