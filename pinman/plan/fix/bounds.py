"""Neutral edits that bound providers and registry modules at the major which they select."""

from pinman.edit import ModuleRef, ModuleVersion, NotEditable
from pinman.edit.constraints import bounded, with_ceiling
from pinman.model.config import UNIT_SOURCE
from pinman.model.estate import Provider, Resolved
from pinman.model.finding import Fix
from pinman.model.tree import Call
from pinman.plan.fix.draft import Draft
from pinman.plan.fix.homes import declare, own_declarations, set_constraint
from pinman.plan.fix.outcome import Left, Reason
from pinman.plan.fix.tasks import FileEdit, Task
from pinman.policy import Pin
from pinman.versions import Constraint, Version, parse_version

UNBOUNDED = ("unpinned-provider", "floor-only")


def bound_providers(draft: Draft) -> None:
    for root, provider, finding in draft.open_providers(*UNBOUNDED):
        if root.path not in draft.undecided and not provider.constraint.has_ceiling:
            _bound_provider(draft, root, provider, finding.rule)


def bound_modules(draft: Draft) -> None:
    for tree, finding in draft.open("unpinned-module"):
        for call in tree.calls if finding.fix is Fix.NEUTRAL else ():
            if call.pin_place == finding.place and call.subject == finding.subject:
                _bound_module(draft, tree, call, finding.rule)


def call_edit(call: Call, version: str) -> FileEdit:
    place = call.pin_place
    if call.block.label == UNIT_SOURCE:
        return place.file, ModuleRef(place.line, "", version, "version")
    return place.file, ModuleVersion(place.line, call.block.label.partition(".")[2], version)


def unknown_version(task: Task, root: Resolved, provider: Provider) -> Left:
    """For a task that needs to know what a provider is at today."""
    choice = provider.choice
    unknown = choice.unknown or next((gap.unknown for gap in root.gaps), None)
    why = choice.failure.reason if choice.failure else unknown.reason if unknown else root.blocker
    cause = unknown.cause if unknown and not choice.failure else None
    return task.left(f"the version that it selects is not known: {why}", cause)


def _bound_provider(draft: Draft, root: Resolved, provider: Provider, rule: str) -> None:
    task = Task(root.path, provider.address.name, Reason(rule))
    version = draft.version(root, provider)
    if not version:
        draft.left.append(unknown_version(task, root, provider))
        return
    own = next((each.declaration for each in own_declarations(provider)), None)
    pin = draft.now.context.pin(provider.address, root)
    text, by_policy = _bounded(own.constraint if own else None, version, pin)
    if pin and by_policy:
        task = Task(task.owner, task.subject, draft.policy_line(rule, pin.line))
    try:
        edit = set_constraint(own, text) if own else declare(draft, root, provider, text)
    except NotEditable as error:
        draft.left.append(task.left(f"it cannot be declared: {error}"))
    else:
        draft.take_on(task, [edit], version)


def _bound_module(draft: Draft, tree: Resolved, call: Call, rule: str) -> None:
    task = Task(tree.path, call.subject, Reason(rule))
    version = parse_version(call.choice.selected or "")
    pin = draft.now.context.pin(call.remote, tree) if call.remote else None
    if unknown := None if version else call.choice.unknown:
        why = f"the version that it selects is not known: {unknown.reason}"
        draft.left.append(task.left(why, unknown.cause))
    elif version:
        text, by_policy = _bounded(call.constraint, version, pin)
        if pin and by_policy:
            task = Task(task.owner, task.subject, draft.policy_line(rule, pin.line))
        draft.take_on(task, [call_edit(call, text)], version)


def _bounded(own: Constraint | None, version: Version, pin: Pin | None) -> tuple[str, bool]:
    """The new text, and whether it is the policy's. A `!=` is someone's word, and stays."""
    excludes = own and any(term.operator == "!=" for term in own.terms)
    if pin and pin.version.admits(version) and not excludes:
        return pin.version.text, True
    return with_ceiling(own, version) if own else bounded(version), False
