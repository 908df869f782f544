"""Override files."""

import json

from tests.agreement.cases import (
    block,
    call,
    cases,
    check,
    engine_pin,
    entries,
    pins,
    sources,
    use,
)
from tests.agreement.outcomes import STOPS

ACME = entries('a = { source = "acme/a", version = "< 3" }')
B_FOR_X = block('resource "a_x" "x"', "provider = b")
CASES = {
    "every name and extension": (
        {
            "main.tf": pins(a="1", b="1", c="1", d="1"),
            "override.tf": pins(a="2"),
            "x_override.tofu": pins(b="2"),
            "_override.tf": pins(c="2"),
            "override.tf.json": json.dumps({"terraform": {"required_providers": {"d": "2"}}}),
        },
        "a 2.0.0 (2.0.0); b 1.0.0 (1.0.0); c 2.0.0 (2.0.0); d 2.0.0 (2.0.0)",
        "a 2.0.0 (2.0.0); b 2.0.0 (2.0.0); c 2.0.0 (2.0.0); d 2.0.0 (2.0.0)",
    ),
    "a hyphen makes no override": ({"main.tf": pins(a="1"), "x-override.tf": pins(a="2")}, STOPS),
    "override.tofu hides override.tf": (
        {"main.tf": pins(a="1", b="1"), "override.tf": pins(a="2"), "override.tofu": pins(b="2")},
        "a 2.0.0 (2.0.0); b 1.0.0 (1.0.0)",
        "a 1.0.0 (1.0.0); b 2.0.0 (2.0.0)",
    ),
    "the last in byte order wins": (
        {"z.tf": pins(a="1"), "a_override.tf": pins(a="2"), "B_override.tf": pins(a="3")},
        "a 2.0.0 (2.0.0)",
    ),
    "a version alone loses the source": (
        {"main.tf": ACME, "override.tf": pins(a="< 2")},
        "a 1.0.0 (< 2.0.0)",
    ),
    "a source alone loses the version": (
        {"main.tf": ACME, "override.tf": sources(a="acme/a")},
        "acme/a 3.0.0",
    ),
    "a new source moves the resources": (
        {"main.tf": use("a"), "override.tf": sources(a="acme/a")},
        "acme/a 3.0.0",
    ),
    "entries stay and are added, from several blocks": (
        {"main.tf": pins(a="1"), "override.tf": pins(b="1") + pins(c="2")},
        "a 1.0.0 (1.0.0); b 1.0.0 (1.0.0); c 2.0.0 (2.0.0)",
    ),
    "required_version replaces all before it": (
        {
            "main.tf": use("a") + engine_pin("< 1"),
            "x.tf": engine_pin("> 9"),
            "override.tf": engine_pin(">= 1"),
        },
        "a 3.0.0",
    ),
    "two in one override both hold": (
        {"main.tf": use("a"), "override.tf": engine_pin("< 1") + engine_pin(">= 1")},
        STOPS,
    ),
    "provider blocks merge, and may be new": (
        {
            "main.tf": block('provider "a"', 'version = "1"')
            + block('provider "b"', 'version = "1"'),
            "override.tf": block('provider "a"', 'version = "2"')
            + block('provider "b"', "x = 1")
            + block('provider "c"'),
        },
        "a 2.0.0 (2.0.0); b 1.0.0 (1.0.0); c 3.0.0",
    ),
    "a new alias": (
        {"main.tf": use("a"), "override.tf": block('provider "a"', 'alias = "x"')},
        STOPS,
    ),
    "a new resource": ({"main.tf": use("a"), "override.tf": use("b")}, STOPS),
    "a new module": ({"main.tf": use("a"), "override.tf": call("acme/net/aws")}, STOPS),
    "a resource's provider is replaced": ({"main.tf": use("a"), "override.tf": B_FOR_X}, "b 3.0.0"),
    "a resource's provider is kept": ({"main.tf": B_FOR_X, "override.tf": use("a")}, "b 3.0.0"),
    "a module's version is replaced": (
        {
            "main.tf": call("acme/net/aws", 'version = "2"'),
            "override.tf": block('module "m"', 'version = "1"'),
        },
        "a 1.0.0 (< 2.0.0)",
    ),
    "a module's source is replaced, and its version kept": (
        {
            "main.tf": call("acme/net/aws", 'version = "1"'),
            "override.tf": call("acme/net/aws//sub"),
        },
        "b 3.0.0",
    ),
    "a local source under a kept version": (
        {
            "main.tf": call("acme/net/aws", 'version = "1"'),
            "override.tf": call("./m"),
            "m/main.tf": use("b"),
        },
        STOPS,
    ),
    "a null version lifts the pin": (
        {
            "main.tf": call("acme/net/aws", 'version = "1"'),
            "override.tf": block('module "m"', "version = null"),
        },
        "a 2.0.0 (< 3.0.0)",
    ),
    "a source only in the override": (
        {"main.tf": block('module "m"'), "override.tf": call("acme/net/aws")},
        STOPS,
    ),
    "a bad constraint that is overridden": (
        {"main.tf": pins(a="^1"), "override.tf": pins(a="1")},
        STOPS,
    ),
    "overrides in a child": (
        {"main.tf": call("./m"), "m/main.tf": pins(a="1"), "m/override.tf": pins(a="2")},
        "a 2.0.0 (2.0.0)",
    ),
    "an import in an override": (
        {"main.tf": use("a"), "override.tf": block("import", "to = a_x.x", 'id = "1"')},
        STOPS,
    ),
}


@cases(CASES)
def test_agrees(engine, files, outcome, registry, tmp_path):
    check(registry, tmp_path, engine, files, outcome)
