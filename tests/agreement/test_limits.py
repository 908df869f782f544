"""Where pinman and `init` are known to differ. It reads pins, and does not validate the rest."""

from tests.agreement.cases import (
    Differs,
    block,
    call,
    cases,
    check,
    engine_pin,
    entries,
    locked,
    pins,
    sources,
    use,
    with_lock,
)
from tests.agreement.outcomes import STOPS
from tests.support.registry import h1

MISSED = Differs(STOPS, "a 3.0.0")
ALIASES = entries('a = { source = "hashicorp/a", configuration_aliases = [a.x] }')
FOREIGN_HASH = h1("hashicorp/a", "1.0.0", "solaris_amd64")
CASES = {
    "the installed engine is outside required_version": (use("a") + engine_pin("< 1"), MISSED),
    "an alias that is not passed": ({"main.tf": call("./m"), "m/main.tf": ALIASES}, MISSED),
    "an alias of another name": (entries("a = { configuration_aliases = [b.x] }"), MISSED),
    "an alias that the child does not declare": (
        {
            "main.tf": sources(a="acme/a")
            + block('provider "a"', 'alias = "x"')
            + call("./m", "providers = { a.x = a.x }"),
            "m/main.tf": sources(a="acme/a"),
        },
        Differs(STOPS, "acme/a 3.0.0"),
    ),
    "a provider block in a counted module": (
        {"main.tf": call("./m", "count = 1"), "m/main.tf": block('provider "a"', "x = 1")},
        MISSED,
    ),
    "an import in a child": (
        {"main.tf": call("./m"), "m/main.tf": block("import", "to = a_x.x", 'id = "1"')},
        "a 3.0.0",
        MISSED,
    ),
    "only another platform's hash, which takes the package to tell": (
        with_lock(locked("HOST/hashicorp/a", "1.0.0", f'hashes = ["{FOREIGN_HASH}"]')),
        Differs("a fails", "a 1.0.0"),
    ),
    "a constraint that only providers refuse, and that is overridden": (
        {"main.tf": pins(a="v1"), "override.tf": pins(a="1")},
        Differs("a 1.0.0 (1.0.0)", STOPS),
    ),
}


@cases(CASES)
def test_differs_as_known(engine, files, outcome, registry, tmp_path):
    check(registry, tmp_path, engine, files, outcome)
