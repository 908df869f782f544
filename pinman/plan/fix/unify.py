"""`--unify`: the policy's pins, and then an end to the splits that remain."""

from collections import Counter
from collections.abc import Sequence

from pinman.edit.constraints import bounded
from pinman.model.address import without_default_host
from pinman.model.config import Declaration
from pinman.model.estate import Provider, Resolved
from pinman.model.finding import Finding, Fix
from pinman.model.source import GitSource
from pinman.plan.fix.decisions import command, stated_in_orphans
from pinman.plan.fix.draft import Draft
from pinman.plan.fix.homes import own_declarations
from pinman.plan.fix.moves import Move, blocks, move_call, move_provider
from pinman.plan.fix.offers import Offer
from pinman.plan.fix.outcome import Choice, Left, Reason
from pinman.plan.fix.tasks import Task
from pinman.plan.fix.upgrade import call_version, movable_calls
from pinman.versions import Constraint, Grammar, Major, Version, major_label, parse_constraint, pool


def unify_modules(draft: Draft) -> None:
    for root, finding in draft.open("policy-pin"):
        for call, source in movable_calls(root) if "/" in finding.subject else ():
            meant = (call.subject, call.pin_place) == (finding.subject, finding.place)
            pin = draft.now.context.pin(source, root) if meant else None
            if pin and draft.may_move(source.name):
                task = Task(
                    root.path, source.name, draft.policy_line(finding.rule, pin.line), False
                )
                offer, current = draft.offer(source), call_version(call)
                if offer.unknown and not isinstance(source, GitSource):
                    move_call(draft, root, call, Move(task, offer, current, None, pin.version))
                elif target := _newest(draft, task, offer, current, pin.version, pin.version):
                    move_call(draft, root, call, Move(task, offer, current, target, pin.version))


def unify_providers(draft: Draft) -> None:
    # A root that says what the policy does may still be locked outside that.
    found = draft.open_providers("policy-pin", "stale-lock")
    usages = {
        (root.path, provider.address): (root, provider)
        for root, provider, finding in found
        if finding.rule == "policy-pin"
        or (finding.fix is Fix.MOVES and _follows(draft, root, provider))
    }
    for root, provider in usages.values():
        name, pin = provider.address.name, draft.now.context.pin(provider.address, root)
        if pin and draft.may_move(name):
            task = Task(root.path, name, draft.policy_line("policy-pin", pin.line), neutral=False)
            _pin(draft, root, provider, task, pin.version)
    for finding in draft.base.findings("major-split"):
        _end_split(draft, finding)


def _follows(draft: Draft, root: Resolved, provider: Provider) -> bool:
    pin = draft.now.context.pin(provider.address, root)
    return bool(pin and _own(provider).same_versions(pin.version))


def _own(provider: Provider) -> Constraint:
    own = [d.declaration.constraint for d in own_declarations(provider)]
    return own[0] if len(own) == 1 else pool(Grammar.PROVIDER, own)


def _pin(
    draft: Draft,
    root: Resolved,
    provider: Provider,
    task: Task,
    pin: Constraint,
    preferred: Version | None = None,
) -> None:
    offer, before = draft.offer(provider.address), draft.before(root, provider) or provider
    current = before.entry.version if before.entry else before.expected
    own = own_declarations(provider)
    others = [each.declaration for each in provider.declared if each not in own]
    allowed = pool(Grammar.PROVIDER, (pin, *(each.constraint for each in others)))
    locks = provider.entry or (draft.keeps_lock(root) and root.path not in draft.lessons.unlockable)
    stays = (
        locks
        and current
        and allowed.admits(current)
        and (offer.unknown or current in offer.releases)
    )
    target: Version | None = None
    if stays:
        target = current
    elif not offer.unknown and (root.whole or provider.entry):
        if locks and preferred and allowed.admits(preferred) and not offer.defect(preferred):
            target = preferred
        else:
            # Local modules that leave no room for the pin are moved along with the root.
            wanted = allowed if allowed.newest(offer.releases) else pin
            target = _newest(draft, task, offer, current, wanted, pin, others)
            if not target:
                return
    move_provider(draft, root, provider, Move(task, offer, current, target, pin))


def _newest(
    draft: Draft,
    task: Task,
    offer: Offer,
    current: Version | None,
    wanted: Constraint,
    pin: Constraint,
    others: Sequence[Declaration] = (),
) -> Version | None:
    newest = wanted.newest(offer.releases)
    if newest and (
        newest == current or newest.pre
    ):  # only a pin that names it admits a pre-release
        return newest
    found, passed = offer.best(current, wanted.admits, lambda version: blocks(others, version))
    if not found:
        why, cause = (offer.unknown.reason, offer.unknown.cause) if offer.unknown else ("", None)
        if passed:
            why, cause = f"{passed[0]} will not do, as {passed[1].reason}", passed[1].cause
        why = why or "no release meets that"
        draft.left.append(task.left(f"it does not move to {pin}: {why}", cause))
    return found


def _end_split(draft: Draft, finding: Finding) -> None:
    name, context = without_default_host(finding.subject), draft.base.context
    usages = [
        (root, provider)
        for root in (draft.base.at[path] for path in finding.roots)
        for provider in root.needed
        if provider.address.name == name
        and provider.major is not None
        and not context.pin(provider.address, root)
    ]
    asked = draft.request.selection.has(finding.subject) and draft.may_move(name)
    if not asked or len({provider.major for _, provider in usages}) < 2:
        return
    major = max((p.major for _, p in usages if p.major and _is_on_purpose(p)), default=None)
    leaders = [p for _, p in usages if p.major == major and _is_on_purpose(p)]
    movers = [(r.path, p) for r, p in usages if p.major != major and draft.is_asked(r.path)]
    pin = _leading_pin(leaders, major) if major else None
    if why := _undecided(draft, name, major, pin):
        choice = Choice(f"once a [[pin]] for {name} says which", command(draft, "fix --unify"))
        left = Left(
            name, f"which major is a decision: {why}", tuple(p for p, _ in movers), (choice,)
        )
        draft.left += [left] if movers else []
    preferred = max((p.expected for p in leaders if p.expected), default=None)
    for path, old in movers:
        root = draft.now.at[path]
        for provider in (p for p in root.needed if p.address == old.address):
            if pin and not why:
                _pin(
                    draft,
                    root,
                    provider,
                    Task(path, name, Reason(finding.rule), False),
                    pin,
                    preferred,
                )
            # A ceiling on a root that has only drifted would pass for a purpose the next time.
            stuck = (path, provider.address) not in draft.targets
            if stuck and not provider.constraint.has_ceiling:
                draft.undecided.add(path)


def _is_on_purpose(provider: Provider) -> bool:
    """A lock only records where a root was when it was locked, and is no intention."""
    pins = (each.declaration for each in provider.declared)
    return any(pin.constraint.has_ceiling and not pin.place.package for pin in pins)


def _leading_pin(leaders: list[Provider], major: Major) -> Constraint:
    """What most of the roots on that major say, if that keeps to it."""
    said = Counter(own for provider in leaders if (own := _own(provider)).major == major)
    start = Version((*major, 0, 0)[:3])
    return said.most_common(1)[0][0] if said else parse_constraint(bounded(start), Grammar.PROVIDER)


def _undecided(draft: Draft, name: str, major: Major | None, pin: Constraint | None) -> str | None:
    if not major or not pin:
        return "no root is pinned to one on purpose"
    whole = parse_constraint(bounded(Version((*major, 0, 0)[:3])), Grammar.PROVIDER)
    for orphan in stated_in_orphans(draft).get(name, ()):
        if (orphan.constraint.releases & whole.releases).is_empty:
            says = f"{orphan.place}, which nothing loads, says {orphan.constraint}"
            return f"the highest that a root is pinned to is {major_label(major)}, and {says}"
    return None
