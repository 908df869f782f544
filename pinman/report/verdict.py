"""What `check` has to say, in terms that all its formats share."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from msgspec import Struct

from pinman.model.address import without_default_host
from pinman.model.answers import Cause
from pinman.model.audit import Audit
from pinman.model.finding import Finding, Level, under
from pinman.report import summary
from pinman.report.words import count, printable, some


class Verdict(Struct, frozen=True):
    """`audit` holds only the findings that count, and `scope` says what was left out.

    `prefix` is the estate's path in its repository. `stale` are left-over baseline entries.
    """

    audit: Audit
    prefix: str = "."
    scope: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()

    @property
    def is_denied(self) -> bool:
        return any(finding.level is Level.DENY for finding in self.audit.findings)

    @property
    def headline(self) -> str:
        word = "Failed" if self.is_denied else "Incomplete" if self.failures else "Passed"
        unread = f", {len(self.audit.unread):,} not read" if self.audit.unread else ""
        return f"{word}: {summary.tally(self.audit.findings)}{unread}."

    @property
    def failures(self) -> list[str]:
        """What was needed and could not be had."""
        return self._unread(failed=True)

    @property
    def skipped(self) -> list[str]:
        """What was not asked for, or can never be read."""
        return self._unread(failed=False)

    def stale_note(self, most: int) -> str:
        entries = count(len(self.stale), "baseline entry matches", "baseline entries match")
        return f"{entries} nothing, and --write-baseline removes such: {some(self.stale, most)}"

    def path(self, file: str) -> str:
        """From the repository's top, where CI services look for it."""
        return under(self.prefix, file)

    def fingerprinted(self) -> Iterator[tuple[Finding, str]]:
        """Each finding with a name that outlives moved lines and new releases."""
        seen: Counter[str] = Counter()
        for finding in self.audit.findings:
            subject = without_default_host(finding.subject)
            key = ascii((finding.rule, subject, self.path(finding.place.file)))
            seen[key] += 1
            yield finding, sha256(f"{key}{seen[key]}".encode()).hexdigest()

    def _unread(self, *, failed: bool) -> list[str]:
        unread = (u for u in self.audit.unread if (u.unknown.cause is Cause.FAILED) == failed)
        return [printable(f"not read: {line}") for line in summary.unread_lines(unread, 3)]


def describe(finding: Finding) -> list[str]:
    """A finding for a service that shows it beside its line, with nothing else around it."""
    roots = [f"{count(len(finding.roots), 'root')}: {some(finding.roots)}"] if finding.roots else []
    return [printable(line) for line in (finding.message, *roots, f"fix: {finding.advice}")]
