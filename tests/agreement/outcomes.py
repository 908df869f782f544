"""What `init` does in a root, as a real engine shows it and as pinman foretells it.

An outcome is one line of text, so that the two can be compared and a case can spell it out:

    a 1.1.0 (~> 1.0); acme/b 2.0.0    it succeeds, and the lock has these versions and constraints
    (nothing)                         it succeeds, and needs no provider
    a fails; acme/b 2.0.0             it gets to providers, and installs all but some
    stops                             it fails before it gets to providers
    unknown                           pinman says that it could not read something
"""

import re

from pinman.model.engine import Engine
from tests.support.engines import run_engine

LOCK = ".terraform.lock.hcl"
STOPS = "stops"
UNKNOWN = "unknown"
NOTHING = "(nothing)"

_ENTRY = re.compile(r'provider "(.*)" \{\n +version += "(.*)"\n(?: +constraints = "(.*)"\n)?')
_FAILED = re.compile(
    r"(?:versions for provider|resolve provider|while installing|version Provider)"
    r" ([\w./-]+/[\w-]+)"
)
_INSTALLED = re.compile(r"- Installed (\S+) v(\S+)")
_UNUSED_ENTRY = b'\nprovider "example.test/unused/unused" {\n  version = "1.0.0"\n}\n'


def by_engine(engine, root):
    """The outcome of a real `init`, and all that it printed. It changes the root."""
    lock = root / LOCK
    if lock.is_file():
        # `init` leaves old `constraints` text alone unless something else makes it write.
        lock.write_bytes(lock.read_bytes() + _UNUSED_ENTRY)
    done = run_engine(engine, root, "init")
    printed = done.stdout + done.stderr
    if done.returncode:
        failed = _FAILED.findall(" ".join(done.stderr.split()))
        entries = [*_INSTALLED.findall(done.stdout), *((address, "fails") for address in failed)]
        return _describe(engine, entries) if failed else STOPS, printed
    entries = _ENTRY.findall(lock.read_text(errors="replace")) if lock.exists() else []
    return _describe(engine, entries), printed


def by_pinman(directory):
    """The outcome that one of a JSON report's `directories` foretells."""
    engine, providers = directory["engine"], directory["providers"]
    # An entry that only the lock names has no `latest`, since nobody asked the registry for it.
    needed = [p for p in providers if p["latest"] or p["declared"] or not p["locked"]]
    if not directory["init_fails"]:
        if any(each["unresolved"] for each in (*directory["modules"], *providers)):
            return UNKNOWN
        entries = [(p["address"], p["selected"], p["constraints"]) for p in needed]
        return _describe(engine, entries)
    if all((p["unresolved"] or "").startswith("init fails") for p in needed):
        assert not any(p["selected"] for p in providers)
        return STOPS
    return _describe(engine, [(p["address"], p["selected"] or "fails") for p in needed])


def _describe(engine, entries):
    described = {
        f"{address.removeprefix(f'{Engine(engine).host}/').removeprefix('hashicorp/')} {version}"
        + "".join(f" ({text})" for text in constraints if text)
        for address, version, *constraints in entries
    }
    return "; ".join(sorted(described)) or NOTHING
