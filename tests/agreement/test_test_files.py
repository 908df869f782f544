"""Test files, which count towards the root's lock."""

import json

from tests.agreement.cases import (
    Link,
    block,
    call,
    cases,
    check,
    engine_pin,
    pins,
    run,
    sources,
    use,
)
from tests.agreement.outcomes import STOPS

A = {"main.tf": use("a")}
SETUP = A | {"setup/main.tf": use("b")}
CASES = {
    "in the root and in tests, in both syntaxes": (
        SETUP
        | {
            "x.tftest.hcl": run("./setup"),
            "other/main.tf": pins(a="< 3"),
            "tests/y.tftest.json": json.dumps({"run": {"r": {"module": {"source": "./other"}}}}),
        },
        "a 2.0.0 (< 3.0.0); b 3.0.0",
    ),
    "a registry module": (
        A | {"x.tftest.hcl": run("acme/net/aws", 'version = "1"')},
        "a 1.0.0 (< 2.0.0)",
    ),
    "nowhere else": (
        {
            "main.tf": call("./m") + call("acme/tested/aws", name="n"),
            "m/main.tf": "",
            "setup/main.tf": use("b"),
            "m/x.tftest.hcl": run("../setup"),
        }
        | dict.fromkeys(
            ["tests/deep/x.tftest.hcl", "test/x.tftest.hcl", ".x.tftest.hcl"], run("./setup")
        ),
        "a 3.0.0",
    ),
    "a query file": (A | {"x.tfquery.hcl": block('provider "b"')}, "a 3.0.0"),
    "tests is a symlink": (
        SETUP | {"tests": Link("../t"), "../t/x.tftest.hcl": run("./setup")},
        "a 3.0.0; b 3.0.0",
    ),
    ".tofutest.hcl hides .tftest.hcl": (
        SETUP | {"x.tftest.hcl": run("./setup"), "x.tofutest.hcl": ""},
        "a 3.0.0; b 3.0.0",
        "a 3.0.0",
    ),
    "names that differ after a dot": (
        SETUP
        | {
            "x.tls.tftest.hcl": run("./setup"),
            "x.time.tftest.hcl": run("./other"),
            "other/main.tf": use("c"),
        },
        "a 3.0.0; b 3.0.0; c 3.0.0",
    ),
    "one name in both syntaxes": (
        SETUP
        | {
            "x.tftest.hcl": run("./setup"),
            "other/main.tf": use("c"),
            "x.tftest.json": json.dumps({"run": {"r": {"module": {"source": "./other"}}}}),
        },
        "a 3.0.0; b 3.0.0; c 3.0.0",
    ),
    "two runs of one name": (
        SETUP | {"x.tftest.hcl": run("./setup") + run("./setup")},
        STOPS,
        "a 3.0.0; b 3.0.0",
    ),
    "a run of the root itself": (A | {"x.tftest.hcl": run("./")}, "a 3.0.0"),
    "a test's module calls the root": (
        A | {"x.tftest.hcl": run("./example"), "example/main.tf": call("../") + use("b")},
        "a 3.0.0; b 3.0.0",
    ),
    "a run's required_version": (
        {
            "main.tf": use("a") + engine_pin(">= 1"),
            "x.tftest.hcl": run("./setup"),
            "setup/main.tf": engine_pin("< 1"),
        },
        STOPS,
    ),
    "a run that leads nowhere": (A | {"x.tftest.hcl": run("./nowhere")}, STOPS),
    "a computed source": (
        SETUP | {"main.tf": block("locals", 'm = "./setup"'), "x.tftest.hcl": run("${local.m}")},
        STOPS,
    ),
    "a syntax error": (A | {"tests/x.tftest.hcl": "run {"}, STOPS),
    "a provider block": (
        A | {"x.tftest.hcl": block('provider "b"')},
        "a 3.0.0",
        "a 3.0.0; b 3.0.0",
    ),
    "a provider block that the root gives a source": (
        {"main.tf": sources(b="acme/b"), "x.tftest.hcl": block('provider "b"')},
        "acme/b 3.0.0",
    ),
    "a provider block that only the run gives a source": (
        A
        | {
            "x.tftest.hcl": block('provider "b"') + run("./setup"),
            "setup/main.tf": sources(b="acme/b"),
        },
        "a 3.0.0; acme/b 3.0.0",
        "a 3.0.0; acme/b 3.0.0; b 3.0.0",
    ),
    "a provider block that means another provider than the run's": (
        {
            "main.tf": sources(b="hashicorp/b"),
            "x.tftest.hcl": block('provider "b"') + run("./setup"),
            "setup/main.tf": sources(b="acme/b"),
        },
        "acme/b 3.0.0; b 3.0.0",
    ),
    "a version in a provider block": (
        A | {"x.tftest.hcl": block('provider "a"', 'version = "< 3"')},
        STOPS,
        "a 2.0.0 (< 3.0.0)",
    ),
    "a mock provider": (A | {"x.tftest.hcl": block('mock_provider "b"')}, "a 3.0.0"),
}


@cases(CASES)
def test_agrees(engine, files, outcome, registry, tmp_path):
    check(registry, tmp_path, engine, files, outcome)
