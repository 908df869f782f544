"""Walk the tree, load its directories, and tell roots from modules."""

from pinman.workspace.files import Disk, Files, PackageFiles
from pinman.workspace.loader import Loader
from pinman.workspace.scan import Workspace, policy_prefix, scan
from pinman.workspace.scope import ModuleScope

__all__ = [
    "Disk",
    "Files",
    "Loader",
    "ModuleScope",
    "PackageFiles",
    "Workspace",
    "policy_prefix",
    "scan",
]
