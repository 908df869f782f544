"""Whether plain `pinman fix` will mend a finding, and what to do where it will not.

This foresees the planner, which a check cannot afford to run; a test holds the two together. What
is unknown only for want of a registry does not count, since `fix` can ask one.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from pinman.model.answers import Cause
from pinman.model.config import Declaration
from pinman.model.directory import Kind
from pinman.model.estate import Provider, Resolved
from pinman.model.finding import Finding, Fix, Level, Place
from pinman.policy.advisories import advisories_for
from pinman.rules.context import Context

Mend = tuple[str, Fix]
"""A finding's `advice` and `fix`."""

BY_FIX: Mend = ("pinman fix", Fix.NEUTRAL)


def hardest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Of the findings on a line that roots share, the first speaks for all."""
    return sorted(findings, key=lambda finding: finding.fix is Fix.NEUTRAL)


def left_alone(root: Resolved, settings: Sequence[Declaration] = ()) -> Mend | None:
    """Why `fix` cannot write in this root, where its `settings` stand or would stand."""
    if root.blocker and root.has_invalid_text:
        return _after("mend the invalid syntax")
    if root.directory.module.package and all(each.place.package for each in settings):
        return "declare it in a generate block, or in the unit's module", Fix.MANUAL
    for entry in root.foreign_entries if root.is_root and root.directory.lock.exists else ():
        unlocked = (p for p in root.needed if not p.entry and p.address.name == entry.address.name)
        if any(provider.expected != entry.version for provider in unlocked):
            return _after("pinman lock")
    return None


class Ceilings:
    """How providers get the ceilings that they lack."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def mend(self, root: Resolved, provider: Provider) -> Mend:
        if mend := left_alone(root, root.directory.module.declarations):
            return mend
        if not provider.expected:
            if provider.choice.failure or any(call.choice.failure for call in root.calls):
                return _after("mend what stops init")
            if not root.whole and any(g.unknown.cause is Cause.UNSUPPORTED for g in root.gaps):
                return "add a ceiling above the version that init selects", Fix.MANUAL
            return BY_FIX
        # A decision about one provider keeps `fix` from pinning any in that root.
        unlocked = () if root.directory.lock.exists else root.needed
        return next(filter(None, (self._decision(root, each) for each in unlocked)), BY_FIX)

    def _decision(self, root: Resolved, provider: Provider) -> Mend | None:
        address, version = provider.address, provider.expected
        if not version:
            return None
        if advisories_for(self._context.policy, address, version) and self._counts(
            "known-bad-version", str(address), root.path, provider.place or root.place
        ):
            return f"pinman fix --provider {address.name} --upgrade minor", Fix.MOVES
        if provider.constraint.has_ceiling:
            return None
        if pin := self._context.pin(address, root):
            return None if pin.version.admits(version) else ("pinman fix --unify", Fix.MOVES)
        for orphan in self._orphans.get(address.name, ()):
            place = orphan.place
            if not orphan.constraint.admits(version) and self._counts(
                "orphan-versions", str(orphan.address), place.directory, place
            ):
                return _after(f"add a [[pin]] for {address.name}, or mend {place}")
        return None

    def _counts(self, rule: str, subject: str, owner: str, place: Place) -> bool:
        is_on = self._context.policy.level(rule) is not Level.ALLOW
        return is_on and not self._context.exceptions.excuse(rule, subject, owner, place)

    @cached_property
    def _orphans(self) -> dict[str, list[Declaration]]:
        stated: dict[str, list[Declaration]] = {}
        for found in self._context.estate.directories:
            if found.directory.kind is Kind.ORPHAN:
                for pin in found.directory.module.declarations:
                    if pin.address:
                        stated.setdefault(pin.address.name, []).append(pin)
        return stated


def _after(first: str) -> Mend:
    return f"{first}, then: pinman fix", Fix.MANUAL
