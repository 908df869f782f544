"""Findings against a baseline: which are new, and which entries are left over."""

from collections.abc import Iterable, Iterator, Sequence

from pinman.model.estate import Resolved
from pinman.model.finding import DEFAULT_LEVELS, Finding, Level, under
from pinman.policy.baseline import Entry, entry
from pinman.rules import Context
from pinman.rules.doubt import SPLITS, is_in_doubt
from pinman.rules.exceptions import only_for, owners
from pinman.versions import Major

_FLOATING = ("unpinned-provider", "floor-only", "unpinned-module")


class Baseline:
    """Entries have paths from the repository's top, and `prefix` is the estate's path there."""

    def __init__(self, accepted: frozenset[Entry], context: Context, prefix: str) -> None:
        self._accepted, self._context, self._prefix = accepted, context, prefix
        self._directories = {self._path(d.path): d for d in context.estate.directories}
        self._causes = {(each.rule, each.subject) for each in accepted}

    def entries(self, findings: Iterable[Finding]) -> set[Entry]:
        return {self._entry(finding, owner) for finding in findings for owner in owners(finding)}

    def new(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """Each with only the roots that it is new for."""
        for finding in findings:
            left = [o for o in owners(finding) if not self._accepts(self._entry(finding, o))]
            if (new := only_for(finding, left)) and not self._has_drifted(new):
                yield new

    def stale(self, findings: Iterable[Finding]) -> list[Entry]:
        """The entries that are known to match nothing."""
        estate = self._context.estate
        if estate.gaps:
            return []
        # A subdirectory shows only some of the roots that make a split.
        unsure = {r for r in SPLITS if self._prefix != "." or is_in_doubt(r, estate.roots)}
        unmatched = self._accepted - self.entries(findings)
        return sorted(e for e in unmatched if e.rule not in unsure and self._was_judged(e))

    def renewed(self, findings: Sequence[Finding]) -> set[Entry]:
        """Today's findings, and the entries that this run could not judge."""
        return self.entries(findings) | self._accepted.difference(self.stale(findings))

    def _path(self, path: str) -> str:
        return under(self._prefix, path)

    def _entry(self, finding: Finding, owner: str) -> Entry:
        subject = finding.subject
        if subject == finding.place.file:
            subject = self._path(subject)
        elif subject in (owner, finding.place.directory) and finding.rule not in SPLITS:
            subject = ""
        return entry(self._path(owner), finding.rule, subject)

    def _accepts(self, found: Entry) -> bool:
        if found in self._accepted:
            return True
        # With a module unread, the floor that it sets is unseen, and the old fault changes name.
        return (
            found.rule == "unpinned-provider"
            and Entry(found.root, "floor-only", found.subject) in self._accepted
            and is_in_doubt(found.rule, self._at(found))
        )

    def _has_drifted(self, finding: Finding) -> bool:
        """Whether a split arose only because roots that are accepted as unpinned took a release."""
        keys = [self._entry(finding, root) for root in finding.roots]
        if finding.rule not in SPLITS or (finding.rule, keys[0].subject) in self._causes:
            return False
        held = [
            key
            for key in keys
            if not any(Entry(key.root, rule, key.subject) in self._accepted for rule in _FLOATING)
            or any(_is_locked(found, key.subject) for found in self._at(key))
        ]
        majors = {m for key in held for found in self._at(key) for m in _majors(found, key.subject)}
        return len(held) < len(keys) and len(majors) < 2

    def _at(self, found: Entry) -> list[Resolved]:
        return [self._directories[found.root]] if found.root in self._directories else []

    def _was_judged(self, found: Entry) -> bool:
        if self._prefix != "." and not f"{found.root}/".startswith(f"{self._prefix}/"):
            return False
        if (
            found.rule not in DEFAULT_LEVELS
            or self._context.policy.level(found.rule) is Level.ALLOW
        ):
            return True
        return not is_in_doubt(found.rule, self._at(found))


def _is_locked(root: Resolved, name: str) -> bool:
    return any(provider.entry for provider in root.providers if provider.address.name == name)


def _majors(root: Resolved, name: str) -> set[Major | None]:
    providers = {each.major for each in root.providers if each.address.name == name}
    return (providers | {c.choice.major for c in root.calls if c.subject == name}) - {None}
