"""Versions, the engines' three constraint grammars, and ranges as sets. No I/O."""

from pinman.versions.constraint import Constraint, Grammar, pool, smallest_clash
from pinman.versions.grammar import InvalidConstraint, parse_constraint
from pinman.versions.ranges import Range
from pinman.versions.version import Major, Version, major_label, parse_version

__all__ = [
    "Constraint",
    "Grammar",
    "InvalidConstraint",
    "Major",
    "Range",
    "Version",
    "major_label",
    "parse_constraint",
    "parse_version",
    "pool",
    "smallest_clash",
]
