"""Roots in which a pin or a lock would settle something that is for their owners to settle."""

from collections.abc import Iterator
from itertools import chain

from pinman.model.address import without_default_host
from pinman.model.config import Declaration
from pinman.model.directory import Kind
from pinman.model.estate import Provider, Resolved
from pinman.plan.fix.draft import Draft
from pinman.plan.fix.outcome import Choice, Left
from pinman.policy.advisories import advisories_for
from pinman.versions import Version

_NEITHER = "so the root is neither pinned nor locked"


def skip_unfit(draft: Draft) -> None:
    for found in draft.now.context.estate.trees:
        if not draft.is_asked(found.path):
            continue
        if found.has_invalid_text:
            draft.skip(Left("", f"skipped for invalid syntax: {found.blocker}", (found.path,)))
        elif found.is_root and (left := next(_forgotten_by_init(draft, found), None)):
            draft.skip(left)


def hold_undecided(draft: Draft) -> None:
    orphans = stated_in_orphans(draft)
    findings = draft.now.findings("known-bad-version")
    bad = {(root, without_default_host(f.subject)) for f in findings for root in f.roots}
    for root in filter(draft.uses_asked, draft.roots):
        for provider in () if root.directory.lock.exists else root.needed:
            version, name = draft.version(root, provider), provider.address.name
            if version and (root.path, provider.address) not in draft.targets:
                against = _against(draft, root, provider, version, orphans.get(name, []))
                if (root.path, name) in bad:
                    against = chain(_advised_against(draft, root, provider, version), against)
                if left := next(against, None):
                    draft.undecided.add(root.path)
                    draft.left.append(left)


def stated_in_orphans(draft: Draft) -> dict[str, list[Declaration]]:
    """What files that nothing loads say about each provider, unless their finding is excused."""
    places = {finding.place for finding in draft.base.findings("orphan-versions")}
    stated: dict[str, list[Declaration]] = {}
    for found in draft.base.context.estate.directories:
        for pin in found.directory.module.declarations:
            if found.directory.kind is Kind.ORPHAN and pin.address and pin.place in places:
                stated.setdefault(pin.address.name, []).append(pin)
    return stated


def _advised_against(
    draft: Draft, root: Resolved, provider: Provider, version: Version
) -> Iterator[Left]:
    name = provider.address.name
    away = f"fix --provider {name} --upgrade minor --allow-downgrade"
    choices = (
        Choice(f"move off {version}", draft.command(away)),
        Choice(f"lock {version} all the same", draft.command("lock")),
    )
    for advisory in advisories_for(draft.policy, provider.address, version):
        why = f"it selects {version}, which has an advisory ({advisory.reason}), {_NEITHER}"
        yield Left(name, why, (root.path,), choices)


def _against(
    draft: Draft, root: Resolved, provider: Provider, version: Version, orphans: list[Declaration]
) -> Iterator[Left]:
    name, roots = provider.address.name, (root.path,)
    keep = Choice(f"keep {version}", draft.command(f"fix --provider {name} --to {version}"))
    if provider.constraint.has_ceiling:
        return
    if pin := draft.now.context.pin(provider.address, root):
        if not pin.version.admits(version):
            line = draft.policy_line("", pin.line).policy
            choices = (
                Choice(f"go to {pin.version}", draft.command("fix --unify --allow-downgrade")),
                Choice(f"keep {version}, once the pin admits it", draft.command("fix")),
            )
            why = f"it drifts to {version} while {line} pins {pin.version}, {_NEITHER}"
            yield Left(name, why, roots, choices)
        return
    for orphan in (each for each in orphans if not each.constraint.admits(version)):
        meant = orphan.constraint.newest(provider.choice.releases or ())
        flags = f"--provider {name} --to {meant}" + " --allow-downgrade" * bool(
            meant and meant < version
        )
        go = (Choice(f"go to {meant}", draft.command(f"fix {flags}")),) if meant else ()
        says = f"{orphan.place}, which nothing loads, says {orphan.constraint}"
        yield Left(name, f"it drifts to {version} while {says}, {_NEITHER}", roots, (*go, keep))


def _forgotten_by_init(draft: Draft, root: Resolved) -> Iterator[Left]:
    """Where the other engine's lock has one version and `init` takes another, none is neutral."""
    locked = {entry.address.name: entry.version for entry in root.foreign_entries}
    for provider in root.needed if locked else ():
        name = provider.address.name
        if not provider.entry and locked.get(name, provider.expected) != provider.expected:
            choices = (
                Choice("keep the locked versions", draft.command("lock")),
                Choice("take the newest", draft.command("lock --upgrade")),
            )
            why = (
                f"skipped: the other engine's lock holds {locked[name]}, which init would not keep"
            )
            yield Left(name, why, (root.path,), choices)
