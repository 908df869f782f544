"""From a proposal to its commit, title and body."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime

from msgspec import Struct
from msgspec.structs import replace

from pinman.apply import write_changes
from pinman.auditing import Session
from pinman.deliver import fix
from pinman.deliver.commits import files_of, from_top
from pinman.deliver.marker import Marker, digest
from pinman.deliver.proposals import Proposal
from pinman.deliver.verify import Checked
from pinman.model.address import ProviderAddress
from pinman.model.answers import Dates
from pinman.model.engine import DEFAULT_HOSTS
from pinman.model.source import GitSource, RegistrySource, RemoteSource
from pinman.plan.fix import Plan
from pinman.plan.fix.outcome import ENGINE
from pinman.report.pull_request import Account, Release, render_body
from pinman.report.pull_request_title import commit_message, plain, title
from pinman.vcs.remote import Clone, Tip

_MOST_MOVES = 200
_MOST_ROOTS = 8
_MARKER_ROOM = 100 + 11 * _MOST_MOVES


class Composed(Struct, frozen=True):
    """A pull request as it should be. `body` lacks the marker.

    `in_doubt` has the files of roots for which something that was needed could not be had.
    """

    branch: str
    tip: Tip
    title: str
    body: str
    marker: Marker
    in_doubt: frozenset[str]


def compose(
    session: Session, clone: Clone, proposal: Proposal, checked: Checked, limit: int
) -> Composed | None:
    """None if there is nothing to commit."""
    plan, subjects = checked.plan, proposal.subjects
    if not plan.changes:
        return None
    heading = title(plan, subjects, proposal.group) + _where(proposal, checked)
    base = session.workspace.disk.base
    paths = from_top(clone, base, plan.changes)
    write_changes(base, plan.changes)
    tip, files = clone.seal(paths, commit_message(plan, subjects, heading))
    write_changes(base, (replace(c, before=c.after, after=c.before) for c in plan.changes))
    if not tip:
        return None
    hazards = tuple(each for found in fix.hazards(session, plan).values() for each in found)
    command = shlex.join(_command(checked, subjects))
    account = Account(plan, subjects, len(files), checked.verdicts, command, proposal.wave, hazards)
    limit -= _MARKER_ROOM
    # Releases grow older and their dates may be out of reach for a day, and neither is news.
    text = digest(heading, render_body(account, limit, date.min))
    account = replace(account, releases=tuple(_releases(session, plan)))
    body = render_body(account, limit, datetime.now(UTC).date())
    marker = Marker(proposal.job, text, _moves(plan, subjects, files))
    lacking = set(plan.lacking)
    in_doubt = files_of(clone, base, [root for root in plan.estate.roots if root.path in lacking])
    return Composed(proposal.branch, tip, heading, body, marker, in_doubt)


def _where(proposal: Proposal, checked: Checked) -> str:
    from_path = f" in {plain(checked.request.path)[-40:]}" if checked.request.path != "." else ""
    return from_path + (f", wave {proposal.wave}" if proposal.wave else "")


def _moves(plan: Plan, subjects: tuple[str, ...], files: list[str]) -> frozenset[str]:
    """Neutral edits have no version to refuse, so it is their files that are."""
    changes = (c for root in plan.roots for c in root.changes if c.subject in subjects)
    targets = {digest(c.subject, c.version_after or c.constraint_after) for c in changes}
    found = sorted(targets or map(digest, files))
    return frozenset(found if len(found) <= _MOST_MOVES else [digest(found)])


def _command(checked: Checked, subjects: tuple[str, ...]) -> Iterator[str]:
    request, selection = checked.request, checked.request.selection
    yield from ("pinman", "fix", *[request.path] * (request.path != "."))
    if subjects:
        yield from ["--unify"] * request.unify
        yield from ["--upgrade", request.upgrade] if request.upgrade else []
        yield from ["--to", request.to] if request.to else []
        yield from ["--allow-downgrade"] * request.allow_downgrade
    yield from ["--no-lock"] * (not request.lock)
    names = subjects if ENGINE not in subjects else ()
    for name in names or map(str, selection.providers):
        yield from ("--provider", name)
    everywhere = {root.path for root in checked.plan.estate.roots if selection.has_root(root.path)}
    is_part = request.roots is not None and not request.roots >= everywhere
    moved = [root.path for root in checked.plan.roots]
    is_listed = is_part and len(moved) <= _MOST_ROOTS and not request.ceilings
    for root in moved if is_listed else selection.roots.patterns:
        yield from ("--root", root)
    if is_part and not is_listed:  # no flag names this part, so have them all printed
        yield from ("--pr", "--dry-run")


def _releases(session: Session, plan: Plan) -> Iterator[Release]:
    found: dict[tuple[str, str], ProviderAddress | RemoteSource] = {}
    for root in plan.roots:
        sources = {s.name: s for call in root.after.calls if (s := call.remote)}
        known = sources | {p.address.name: p.address for p in root.after.needed}
        for change in root.changes:
            version = change.version_after
            if version and version != change.version_before and not change.neutral:
                with suppress(KeyError):
                    found[change.subject, version] = known[change.subject]
    for (name, version), subject in sorted(found.items(), key=lambda item: item[0]):
        notes, published = _notes(subject, version), _published(session, subject, version)
        if notes or published:
            yield Release(name, version, notes, published)


def _notes(subject: ProviderAddress | RemoteSource, version: str) -> str:
    """The public registries take releases only from GitHub repositories named like this."""
    page = ""
    if isinstance(subject, ProviderAddress) and subject.host in DEFAULT_HOSTS:
        page = f"{subject.namespace}/terraform-provider-{subject.type}/releases/tag/v{version}"
    elif isinstance(subject, RegistrySource) and subject.host in DEFAULT_HOSTS:
        owner, name, system = subject.path.split("/")
        page = f"{owner}/terraform-{system}-{name}/releases"  # its tags may or may not have a v
    elif isinstance(subject, GitSource) and subject.name.startswith("github.com/"):
        page = f"{subject.name.removeprefix('github.com/')}/releases/tag/{version}"
    return f"https://github.com/{page}" if re.fullmatch(r"[\w./+-]+", page, re.ASCII) else ""


def _published(
    session: Session, subject: ProviderAddress | RemoteSource, version: str
) -> date | None:
    if isinstance(subject, ProviderAddress | RegistrySource):
        dates = session.catalog.dates(subject)
        with suppress(KeyError, ValueError):
            if isinstance(dates, Dates):
                return datetime.fromisoformat(dates.published[version.removeprefix("v")]).date()
    return None
