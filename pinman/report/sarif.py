"""The gate's verdict as SARIF 2.1.0."""

import re
from collections.abc import Callable
from itertools import islice
from urllib.parse import quote

import pinman
from pinman.model.finding import Finding, Place
from pinman.report.document import encode
from pinman.report.summary import level_word
from pinman.report.verdict import Verdict, describe
from pinman.report.words import printable

MOST_RESULTS = 25_000
"""GitHub refuses a run with more."""

_MOST_RELATED = 100
_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

Json = dict[str, object]


def render(verdict: Verdict, page: Callable[[str], tuple[str, str]]) -> str:
    """`page` gives a rule's summary and its whole page."""
    findings = verdict.audit.findings
    levels = {finding.rule: level_word(finding.level) for finding in findings}
    notes = [("error", line) for line in verdict.failures]
    notes += (("warning", line) for line in verdict.skipped)
    notes += (("note", line) for line in verdict.scope)
    if verdict.stale:
        notes.append(("note", verdict.stale_note(10)))
    if len(findings) > MOST_RESULTS:
        notes.append(
            ("warning", f"only the worst {MOST_RESULTS:,} of {len(findings):,} are listed")
        )
    rules = [_rule(rule, level, *page(rule)) for rule, level in levels.items()]
    invocation = {
        "executionSuccessful": not verdict.failures,
        "toolExecutionNotifications": [{"level": lv, "message": _text(t)} for lv, t in notes],
    }
    shown = islice(verdict.fingerprinted(), MOST_RESULTS)
    run = {
        "tool": {"driver": {"name": "pinman", "version": pinman.__version__, "rules": rules}},
        "invocations": [invocation],
        "results": [_result(verdict, finding, fingerprint) for finding, fingerprint in shown],
    }
    return encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: str, level: str, summary: str, page: str) -> Json:
    return {
        "id": rule,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": level},
    }


def _result(verdict: Verdict, finding: Finding, fingerprint: str) -> Json:
    # A line of a remote module is in no file that a viewer could open.
    notes = [n for n in finding.related if not n.place.package and n.place != finding.place]
    return {
        "ruleId": finding.rule,
        "level": level_word(finding.level),
        "message": _text(*describe(finding)),
        "locations": [_location(verdict, finding.place)],
        "relatedLocations": [
            {"id": number, "message": _text(note.message), **_location(verdict, note.place)}
            for number, note in enumerate(notes[:_MOST_RELATED], 1)
        ],
        "partialFingerprints": {"pinman/v1": fingerprint},
    }


def _location(verdict: Verdict, place: Place) -> Json:
    uri = quote(verdict.path(place.file), errors="surrogateescape")
    artifact = {"uri": uri, "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.line}}}


def _text(*lines: str) -> Json:
    """In a message, square brackets make a link and braces a placeholder."""
    text = re.sub(r"[\[\]]", r"\\\g<0>", "\n".join(map(printable, lines)))
    return {"text": text.replace("{", "{{").replace("}", "}}")}
