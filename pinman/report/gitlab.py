"""The gate's verdict as a GitLab Code Quality report."""

from hashlib import sha256

from pinman.model.finding import Level
from pinman.report.document import encode
from pinman.report.verdict import Verdict, describe

_SEVERITY = {Level.DENY: "major", Level.WARN: "minor"}


def render(verdict: Verdict) -> str:
    issues = [_unread(verdict, line, "blocker") for line in verdict.failures]
    for finding, fingerprint in verdict.fingerprinted():
        text, path = "; ".join(describe(finding)), verdict.path(finding.place.file)
        severity = _SEVERITY[finding.level]
        issues.append(_issue(finding.rule, text, severity, fingerprint, path, finding.place.line))
    return encode(issues + [_unread(verdict, line, "info") for line in verdict.skipped])


def _unread(verdict: Verdict, text: str, severity: str) -> dict[str, object]:
    """The format has only issues, and an empty list would pass for a clean estate."""
    return _issue("not-read", text, severity, sha256(text.encode()).hexdigest(), verdict.prefix, 1)


def _issue(
    name: str, text: str, severity: str, fingerprint: str, path: str, line: int
) -> dict[str, object]:
    return {
        "check_name": name,
        "description": text,
        "severity": severity,
        "fingerprint": fingerprint,
        "location": {"path": path, "lines": {"begin": line}},
    }
