"""Splices for HCL, JSON and ignore files, and the second reader that checks them. No I/O."""

from pinman.edit.files import apply_edits, for_twin
from pinman.edit.lines import NotEditable
from pinman.edit.settings import (
    Edit,
    EngineRange,
    ModuleRef,
    ModuleVersion,
    ProviderBlockVersion,
    Requirement,
)

__all__ = [
    "Edit",
    "EngineRange",
    "ModuleRef",
    "ModuleVersion",
    "NotEditable",
    "ProviderBlockVersion",
    "Requirement",
    "apply_edits",
    "for_twin",
]
