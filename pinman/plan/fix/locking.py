"""The locks of a plan: those that findings ask for, and those that its edits put out of date."""

from pinman.model.address import ProviderAddress
from pinman.model.estate import Resolved
from pinman.model.finding import Fix
from pinman.model.progress import Meter
from pinman.model.source import RemoteSource
from pinman.plan.fix.draft import Draft
from pinman.plan.fix.outcome import Left, Reason
from pinman.plan.locks import LockOptions, LockPlan, Obstacle, plan_locks
from pinman.selection import Selection
from pinman.versions import Version

_OF_THE_FILE = ("missing-lock", "ignored-lock", "lock-registry")
_OF_AN_ENTRY = ("stale-lock", "lock-constraints", "lock-platforms")


class _Repairs(Selection, frozen=True):
    """The roots whose entries are all looked at. In the rest, only those with a target are."""

    paths: frozenset[str] = frozenset()

    def has_root(self, path: str) -> bool:
        return path in self.paths

    def has(self, subject: ProviderAddress | RemoteSource | str) -> bool:
        return bool(self.paths) and super().has(subject)


def lock_roots(draft: Draft, meter: Meter) -> tuple[list[LockPlan], dict[str, list[Reason]]]:
    """The locks that change, and the rules behind each root's."""
    reasons = _findings(draft) if draft.request.neutral else {}
    roots = draft.now.context.estate.roots
    targets: dict[tuple[str, ProviderAddress], Version] = {}
    for root in roots:
        if draft.keeps_lock(root):
            targets |= _targets(draft, root, repair=root.path in reasons)
    known = draft.lessons.unlockable
    for path in sorted(known.keys() & {*reasons, *(path for path, _ in targets)}):
        draft.left.append(_not_locked(path, known[path]))
    options = LockOptions(
        draft.policy.platforms,
        allow_downgrade=draft.request.allow_downgrade,
        selection=_Repairs(
            providers=draft.request.selection.providers,
            paths=frozenset(reasons.keys() - known.keys()),
        ),
        targets={key: version for key, version in targets.items() if key[0] not in known},
    )
    plans = plan_locks(roots, draft.now.disk, draft.now.catalog, options, meter)
    for plan in plans:
        if plan.obstacles:
            _learn(draft, plan)
    # A new pin must not leave `lock-constraints` behind for want of hashes.
    stuck = {plan.root.path for plan in plans if plan.obstacles} | known.keys()
    stuck &= {path for path, _ in targets}
    if stuck:
        options = LockOptions(selection=_Repairs(paths=frozenset(stuck)), constraints_alone=True)
        plans += plan_locks(roots, draft.now.disk, draft.now.catalog, options)
    changed = [plan for plan in plans if plan.change]
    draft.now = draft.now.with_files({p.change.path: p.change.after for p in changed if p.change})
    return changed, reasons


def _findings(draft: Draft) -> dict[str, list[Reason]]:
    found = [*draft.open(*_OF_THE_FILE, any_subject=True), *draft.open(*_OF_AN_ENTRY)]
    reasons: dict[str, list[Reason]] = {}
    for root, finding in found if draft.request.lock else ():
        if finding.fix is Fix.NEUTRAL and draft.keeps_lock(root) and draft.uses_asked(root):
            reasons.setdefault(root.path, []).append(Reason(finding.rule))
    return reasons


def _targets(
    draft: Draft, root: Resolved, *, repair: bool
) -> dict[tuple[str, ProviderAddress], Version]:
    """A new entry holds what the root selected before, and not what its edited files allow."""
    stale, new = {}, {}
    for provider in root.needed:
        before, version = draft.before(root, provider), draft.version(root, provider)
        entry, key = provider.entry, (root.path, provider.address)
        edited = not before or before.constraint != provider.constraint
        if version and (edited or (entry and entry.version != version) or key in draft.targets):
            stale[key] = version
        elif version and not entry:
            new[key] = version
    if not root.directory.lock.exists and not repair:
        return {}
    return stale | new if stale or repair else {}


def _learn(draft: Draft, plan: LockPlan) -> None:
    """A move whose lock cannot be written is not made. Anything else just goes without."""
    path, obstacle = plan.root.path, plan.obstacles[0]
    address = obstacle.provider
    moves = [task for task in draft.tasks if task.owner == path and not task.neutral]
    if culprits := [task for task in moves if address and task.subject == address.name]:
        draft.refuse(culprits, f"the lock cannot be written: {obstacle.reason}", obstacle.cause)
    elif moves and any(draft.targets.get((path, p.address)) for p in plan.root.needed):
        draft.lessons.unlockable[path] = obstacle
    else:
        draft.left.append(_not_locked(path, obstacle))


def _not_locked(path: str, obstacle: Obstacle) -> Left:
    return Left("", f"not locked: {obstacle.reason}", (path,), cause=obstacle.cause)
