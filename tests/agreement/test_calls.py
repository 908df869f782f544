"""Module calls: where they lead, and the providers that they pass."""

from tests.agreement.cases import block, call, cases, check, entries, pins, sources, use
from tests.agreement.outcomes import STOPS

NET = "acme/net/aws"
NEEDS_ALIAS = entries('a = { source = "hashicorp/a", configuration_aliases = [a.x] }')
ALIASED = block('provider "a"', 'alias = "x"')


def parent(main, child):
    return {"main.tf": main, "m/main.tf": child}


CASES = {
    "a path with no dot": (parent(use("b") + call("m"), use("a")), STOPS),
    "a dot alone": (use("b") + call("."), STOPS),
    "backslashes": (parent(call(".\\\\m"), use("a")), "a 3.0.0"),
    "a doubled slash in a local path": (
        {"main.tf": call("./m//n/"), "m/n/main.tf": use("a")},
        "a 3.0.0",
    ),
    "a local module with a version": (parent(call("./m", 'version = "1"'), use("a")), STOPS),
    "a local module with a null version": (
        parent(call("./m", "version = null"), use("a")),
        "a 3.0.0",
    ),
    "a missing directory": (use("a") + call("./nowhere"), STOPS),
    "a file for a directory": (use("a") + call("./main.tf"), STOPS),
    "no source": (use("a") + block('module "m"'), STOPS),
    "a repeated name": (parent(call("./m") * 2, use("a")), STOPS),
    "a null version": (call(NET, "version = null"), "a 2.0.0 (< 3.0.0)"),
    "an empty version": (call(NET, 'version = ""'), STOPS),
    "a number for a version": (call(NET, "version = 1"), "a 1.0.0 (< 2.0.0)"),
    "a subdirectory and its siblings": (call(f"{NET}//sub"), "c 3.0.0; d 3.0.0"),
    "a missing subdirectory": (use("a") + call(f"{NET}//nowhere"), STOPS),
    "two releases of one module": (
        call(NET, 'version = "1"') + call(NET, name="n"),
        "a 1.0.0 (< 2.0.0, < 3.0.0)",
    ),
    "no such release": (use("a") + call(NET, 'version = "9"'), STOPS),
    "no such module": (use("a") + call("acme/absent/aws"), STOPS),
    "a path out of a package": (use("a") + call("acme/escape/aws"), STOPS),
    "a syntax error in a child": (parent(use("a") + call("./m"), "not { valid"), STOPS),
    "a diamond": (
        {
            "main.tf": call("./m") + call("./a", name="n"),
            "m/main.tf": call("../a"),
            "a/main.tf": pins(a="< 3"),
        },
        "a 2.0.0 (< 3.0.0)",
    ),
    "a module that calls itself": (use("a") + call("./"), STOPS),
    "a cycle through a child": (parent(use("a") + call("./m"), call("../")), STOPS),
    "one provider passed for another": (
        parent(sources(a="acme/a") + call("./m", "providers = { a = a }"), use("a")),
        STOPS,
    ),
    "an alias passed for another provider": (
        parent(
            sources(a="acme/a") + ALIASED + call("./m", "providers = { a.x = a.x }"), NEEDS_ALIAS
        ),
        STOPS,
    ),
    "one provider under two names": (
        parent(sources(x="acme/a") + call("./m", "providers = { y = x }"), sources(y="acme/a")),
        "acme/a 3.0.0",
    ),
    "a provider passed to a child that does not use it": (
        parent(sources(a="acme/a") + call("./m", "providers = { a = a }"), ""),
        STOPS,
    ),
    "the caller's entry for the child's name counts, against it": (
        parent(
            sources(a="hashicorp/a", b="acme/a") + call("./m", "providers = { a = b }"),
            sources(a="acme/a"),
        ),
        STOPS,
    ),
    "the caller's entry for the child's name counts, for it": (
        parent(
            sources(a="hashicorp/a", b="acme/a") + call("./m", "providers = { a = b }"),
            sources(a="hashicorp/a"),
        ),
        "a 3.0.0; acme/a 3.0.0",
    ),
    "that entry does not count for an alias": (
        parent(
            sources(a="hashicorp/a", b="acme/a") + call("./m", "providers = { a.x = b }"),
            NEEDS_ALIAS,
        ),
        STOPS,
    ),
    "an alias that is passed": (
        parent(ALIASED + call("./m", 'providers = { "a.x" = "a.x" }'), NEEDS_ALIAS),
        "a 3.0.0",
    ),
}


@cases(CASES)
def test_agrees(engine, files, outcome, registry, tmp_path):
    check(registry, tmp_path, engine, files, outcome)
