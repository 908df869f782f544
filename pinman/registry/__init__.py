"""Releases, git refs and module packages: live, mirrored, cached or from a snapshot."""

from pinman.registry.catalog import Catalog
from pinman.registry.contents import enter_subdir

__all__ = ["Catalog", "enter_subdir"]
