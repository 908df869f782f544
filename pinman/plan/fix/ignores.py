"""Which roots' locks git is to stop ignoring.

Only a lock that is there: `missing-lock` would otherwise come in place of `ignored-lock`, and to a
baseline that is a new finding. Under `--no-lock` the locks are the user's to write, so all count.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from pinman.model.config import LOCK_FILE
from pinman.model.directory import LockState
from pinman.model.estate import Estate, Resolved
from pinman.model.finding import Level
from pinman.plan.fix.draft import Draft
from pinman.plan.fix.ignore_files import IgnoreFiles
from pinman.plan.fix.outcome import Left
from pinman.vcs import GitFailed, Repository, find_top
from pinman.workspace.files import join, parent
from pinman.workspace.names import CONFIG_SUFFIXES, TERRAGRUNT_FILE

RULE = "ignored-lock"


def track_locks(draft: Draft) -> tuple[dict[str, bytes], Estate]:
    """The new ignore files, and the estate as git then sees it."""
    estate, disk = draft.now.context.estate, draft.base.disk
    found = {root for finding in draft.base.findings(RULE) for root in finding.roots}
    needs_lock = draft.request.lock and draft.policy.level("missing-lock") is not Level.ALLOW
    ready = {path for path in found if draft.now.at[path].directory.lock.exists or not needs_lock}
    asked = set(filter(draft.is_asked, ready))
    if not draft.request.neutral or not any(draft.uses_asked(draft.base.at[p]) for p in asked):
        return {}, estate
    files: dict[str, bytes] = {}
    freed: set[str] = set()
    for top, locks in _by_work_tree(draft).items():
        wanted = {lock for lock, root in locks.items() if root.path in asked}
        held = {
            lock
            for lock, root in locks.items()
            if root.directory.lock.ignored_by and root.path not in ready and not root.needs_no_lock
        }
        try:
            held.update(_outside(top, disk.base, estate) if needs_lock else ())
            ignore_files = IgnoreFiles(top, set(locks), held)
            still = ignore_files.let_through(wanted)
        except (GitFailed, OSError) as error:
            roots = tuple(sorted(locks[lock].path for lock in wanted))
            draft.left.append(Left("", f"git still ignores the lock: {error}", roots))
            continue
        files |= {disk.relative(top / name): data for name, data in ignore_files.changed.items()}
        freed.update(root.path for lock, root in locks.items() if lock not in still)
        for lock in sorted(wanted & still.keys()):
            why = f"git still ignores the lock: no line can undo {still[lock][2]} for locks alone"
            draft.left.append(Left("", why, (locks[lock].path,)))
    state = LockState.UNTRACKED if find_top(disk.base) else LockState.PRESENT
    seen = (_freed(each, state) if each.path in freed else each for each in estate.directories)
    return files, replace(estate, directories=tuple(seen))


def _by_work_tree(draft: Draft) -> dict[Path, dict[str, Resolved]]:
    """The top of each repository or submodule, and the roots there by their locks' paths in it."""
    disk = draft.base.disk

    @cache
    def locate(path: str) -> tuple[Path, str]:
        listing = disk.listing(path)
        if path == "." or ".git" in (*listing.files, *listing.directories):
            top = find_top(disk.base / path) or disk.base
            return top, (disk.base / path).relative_to(top).as_posix()
        top, above = locate(parent(path))
        return top, join(above, posixpath.basename(path))

    found: dict[Path, dict[str, Resolved]] = defaultdict(dict)
    for root in draft.base.context.estate.roots:
        top, inside = locate(root.path)
        found[top][join(inside, LOCK_FILE)] = root
    return found


def _outside(top: Path, base: Path, estate: Estate) -> Iterator[str]:
    """The locks that are lacking outside the estate, where all but its modules may be roots."""
    if top.is_relative_to(base):
        return
    local = {v.module.path for root in estate.roots for v in root.visits if not v.module.package}
    called = {(base / path).resolve() for path in local}
    files = (f for f in Repository(top).tracked if f.endswith((*CONFIG_SUFFIXES, TERRAGRUNT_FILE)))
    for path in {top / parent(file) for file in files} - called:
        if not path.is_relative_to(base) and not (path / LOCK_FILE).exists():
            yield (path / LOCK_FILE).relative_to(top).as_posix()


def _freed(root: Resolved, state: LockState) -> Resolved:
    lock = replace(root.directory.lock, ignored_by=None)
    lock = replace(lock, state=state) if lock.state is LockState.IGNORED else lock
    return replace(root, directory=replace(root.directory, lock=lock))
