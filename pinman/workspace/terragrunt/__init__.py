"""Terragrunt units as roots. Nothing is ever run: what depends on a command is unknown."""

from pinman.workspace.terragrunt.units import Units

__all__ = ["Units"]
