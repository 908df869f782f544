"""`--unify`: the policy's pins, and then an end to the splits that remain."""

from collections import Counter
from collections.abc import Sequence

from pinman.edit.constraints import bounded
from pinman.model.address import without_default_host
from pinman.model.config import Declaration
from pinman.model.estate import Provider, Resolved
from pinman.model.finding import Finding, Level
from pinman.model.source import GitSource
from pinman.plan.fix.decisions import command, stated_in_orphans
from pinman.plan.fix.draft import Draft
from pinman.plan.fix.homes import own_declarations
from pinman.plan.fix.moves import Move, blocks, move_call, move_provider
from pinman.plan.fix.offers import Offer
from pinman.plan.fix.outcome import Choice, Left, Reason
from pinman.plan.fix.tasks import Task
from pinman.plan.fix.upgrade import call_version, movable_calls
from pinman.rules.policy_pin import is_the_pin
from pinman.versions import Constraint, Grammar, Major, Version, major_label, parse_constraint, pool

_SPLIT = "major-split"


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
    pinned = {(r.path, p.address): (r, p) for r, p, _ in draft.open_providers("policy-pin")}
    # A move may have been begun, by hand or by a run that was killed.
    for root, provider, _ in draft.open_providers("stale-lock", "constraint-conflict"):
        pin = draft.now.context.pin(provider.address, root)
        said = pin and is_the_pin(draft.now.context, provider.address, _own(provider), pin)
        if provider.choice.failure and said:
            pinned[root.path, provider.address] = root, provider
        elif provider.choice.failure and not pin and draft.may_move(provider.address.name):
            _finish_split(draft, root, provider)
    for root, provider in pinned.values():
        name, pin = provider.address.name, draft.now.context.pin(provider.address, root)
        if pin and draft.may_move(name):
            task = Task(root.path, name, draft.policy_line("policy-pin", pin.line), neutral=False)
            _pin(draft, root, provider, task, pin.version)
    for finding in draft.base.findings(_SPLIT):
        _end_split(draft, finding)


def _finish_split(draft: Draft, root: Resolved, provider: Provider) -> None:
    """For a root that cannot `init`, and says in one place at least what the others say."""
    name = provider.address.name
    major, leaders = _leaders(_usages(draft, name))
    said = (each.declaration for each in provider.declared)
    begun = any(pin.constraint.major == major and not pin.place.package for pin in said)
    if major and begun and draft.policy.level(_SPLIT) is not Level.ALLOW:
        own, task = _own(provider), Task(root.path, name, Reason(_SPLIT), neutral=False)
        pin = own if own.major == major else _leading_pin(leaders, major)
        _pin(draft, root, provider, task, pin, leaders)


def _own(provider: Provider) -> Constraint:
    own = [d.declaration.constraint for d in own_declarations(provider)]
    return own[0] if len(own) == 1 else pool(Grammar.PROVIDER, own)


def _pin(
    draft: Draft,
    root: Resolved,
    provider: Provider,
    task: Task,
    pin: Constraint,
    leaders: Sequence[Provider] = (),
) -> None:
    """A root that has to move goes where its `leaders` are, if a lock can hold it there."""
    preferred = max((p.expected for p in leaders if p.expected), default=None)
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


def _usages(draft: Draft, name: str) -> list[tuple[Resolved, Provider]]:
    """Where the provider's major is known, and no pin has a say in it."""
    context = draft.base.context
    return [
        (root, provider)
        for root in context.estate.roots
        for provider in root.needed
        if provider.address.name == name
        and provider.major is not None
        and not context.pin(provider.address, root)
    ]


def _leaders(usages: list[tuple[Resolved, Provider]]) -> tuple[Major | None, list[Provider]]:
    """The highest major that is pinned on purpose, and where it is."""
    meant = [provider for _, provider in usages if _is_on_purpose(provider)]
    major = max((provider.major for provider in meant if provider.major), default=None)
    return major, [provider for provider in meant if provider.major == major]


def _end_split(draft: Draft, finding: Finding) -> None:
    name, involved = without_default_host(finding.subject), set(finding.roots)
    usages = [(root, provider) for root, provider in _usages(draft, name) if root.path in involved]
    asked = draft.request.selection.has(finding.subject) and draft.may_move(name)
    if not asked or len({provider.major for _, provider in usages}) < 2:
        return
    major, leaders = _leaders(usages)
    movers = [(r.path, p) for r, p in usages if p.major != major and draft.is_asked(r.path)]
    pin = _leading_pin(leaders, major) if major else None
    if why := _undecided(draft, name, major, pin):
        choice = Choice(f"once a [[pin]] for {name} says which", command(draft, "fix --unify"))
        left = Left(
            name, f"which major is a decision: {why}", tuple(p for p, _ in movers), (choice,)
        )
        draft.left += [left] if movers else []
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
                    leaders,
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
