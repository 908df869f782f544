"""The lock pipeline: plan every root's lock, and write those that differ."""

from msgspec.structs import replace

from pinman.apply import write_changes
from pinman.auditing import Session
from pinman.model.progress import Meter, silent
from pinman.plan.locks import DEFAULT_PLATFORMS, LockOptions, LockPlan, Why, plan_locks
from pinman.resolve.batch import ask_all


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
    # A root that cannot be locked today will want its providers once it has been mended.
    packages = {
        (provider.address, version, platform)
        for root in session.estate.roots
        for provider in root.needed
        for version in (provider.choice.selected, provider.choice.allowed)
        if version
        for platform in platforms or session.context.policy.platforms or DEFAULT_PLATFORMS
    }
    ask_all(lambda package: session.catalog.hashes(*package, meter), packages, "", silent)
    staying = LockOptions(platforms)
    moving = replace(staying, upgrade=True, allow_downgrade=True)
    plans = (each for options in (staying, moving) for each in plan(session, options, meter))
    unanswered = (Why.UNAVAILABLE, Why.UNTRUSTED)
    return [each for each in plans if any(found.why in unanswered for found in each.obstacles)]
