"""Pull requests on GitHub, GitLab, Gitea and Forgejo. A forge is given finished text."""

from pinman.forge.api import ForgeFailed
from pinman.forge.gitea import Gitea
from pinman.forge.github import GitHub
from pinman.forge.gitlab import GitLab
from pinman.forge.project import Project, find_project, is_hosted, without_login
from pinman.forge.pulls import Forge, Pull, State

FORGES: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}

__all__ = [
    "FORGES",
    "Forge",
    "ForgeFailed",
    "Project",
    "Pull",
    "State",
    "find_project",
    "is_hosted",
    "without_login",
]
