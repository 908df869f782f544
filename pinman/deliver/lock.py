"""The lock pipeline: plan every root's lock, and write those that differ."""

from msgspec.structs import replace

from pinman.apply import write_changes
from pinman.auditing import Session
from pinman.model.progress import Meter
from pinman.plan.locks import LockOptions, LockPlan, Why, plan_locks


def plan(session: Session, options: LockOptions, meter: Meter) -> list[LockPlan]:
    options.selection.check(session.estate.directories)
    options = replace(options, platforms=options.platforms or session.context.policy.platforms)
    return plan_locks(session.estate.roots, session.workspace.disk, session.catalog, options, meter)


def write(session: Session, plans: list[LockPlan]) -> None:
    """Raises `NotWritten`."""
    write_changes(session.workspace.disk.base, (each.change for each in plans if each.change))


def gather_hashes(session: Session, platforms: tuple[str, ...], meter: Meter) -> list[LockPlan]:
    """Have the catalog answer all that locking would ask, with and without an upgrade.

    Gives the plans for which it could not.
    """
    staying = LockOptions(platforms)
    moving = replace(staying, upgrade=True, allow_downgrade=True)
    plans = (each for options in (staying, moving) for each in plan(session, options, meter))
    unanswered = (Why.UNAVAILABLE, Why.UNTRUSTED)
    return [each for each in plans if any(found.why in unanswered for found in each.obstacles)]
