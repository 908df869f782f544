"""The release dates that an upgrade would ask for, so that a snapshot holds them."""

from pinman.auditing import Session
from pinman.model.address import ProviderAddress
from pinman.model.source import RegistrySource
from pinman.resolve.batch import ask_all


def gather_dates(session: Session) -> None:
    """Asks only about what the policy gives a minimum age."""
    subjects: set[ProviderAddress | RegistrySource] = set()
    for root in session.estate.roots:
        subjects.update(provider.address for provider in root.needed)
        subjects.update(c.source for c in root.calls if isinstance(c.source, RegistrySource))
    policy = session.context.policy
    aged = [s for s in subjects if (update := policy.update_for(s)) and update.min_age_days]
    ask_all(session.catalog.dates, aged, "Asking for release dates", session.progress)
