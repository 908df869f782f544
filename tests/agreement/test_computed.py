"""A module's source or version as an expression."""

import json

from tests.agreement.cases import (
    Differs,
    block,
    call,
    cases,
    check,
    use,
)
from tests.agreement.outcomes import STOPS, UNKNOWN

MODULES = {f"{name}/main.tf": use(name) for name in "abc"}
NOT_ON_TERRAFORM = Differs(STOPS, UNKNOWN)


def variable(*lines, name="v"):
    return block(f'variable "{name}"', *lines)


def root(*parts):
    return {"main.tf": "".join(parts), **MODULES}


BY_VARIABLE = call("./${var.v}")
CASES = {
    "locals, functions and path.module": (
        root(
            block("locals", 'a = "./${local.names[0]}"', 'names = ["a"]', 'b = { k = "B" }'),
            call("${local.a}"),
            call("./${lower(local.b.k)}", name="n"),
            call("${path.module}/c", name="o"),
        ),
        "a 3.0.0; b 3.0.0; c 3.0.0",
    ),
    "path.module in a child": (
        root(call("./m")) | {"m/main.tf": call("./${path.module}"), "m/m/main.tf": use("d")},
        "d 3.0.0",
    ),
    "a computed version": (
        block("locals", "major = 1") + call("acme/net/aws", 'version = "~> ${local.major}.0"'),
        "a 1.0.0 (< 2.0.0)",
    ),
    "a local in an override": (
        root(block("locals", 'm = "a"'), call("./${local.m}"))
        | {"override.tf": block("locals", 'm = "b"')},
        "b 3.0.0",
    ),
    "JSON": (
        MODULES
        | {
            "main.tf.json": json.dumps(
                {"locals": {"m": "a"}, "module": {"m": {"source": "./${local.m}"}}}
            )
        },
        "a 3.0.0",
    ),
    "a variable's default": (
        root(variable('default = "a"'), BY_VARIABLE),
        NOT_ON_TERRAFORM,
        "a 3.0.0",
    ),
    "a variable in a version": (
        variable('default = "1"') + call("acme/net/aws", "version = var.v"),
        NOT_ON_TERRAFORM,
        "a 1.0.0 (< 2.0.0)",
    ),
    "the last tfvars file wins": (
        root(variable('default = "x"'), BY_VARIABLE)
        | {
            "terraform.tfvars": 'v = "a"',
            "a.auto.tfvars": 'v = "b"',
            "b.auto.tfvars.json": '{"v": "c"}',
            "z.tfvars": 'v = "a"',
        },
        NOT_ON_TERRAFORM,
        "c 3.0.0",
    ),
    "each call passes its own value": (
        root(call("./m", 'v = "a"'), call("./m", 'v = "b"', name="n"))
        | {"m/main.tf": variable() + call("../${var.v}")},
        NOT_ON_TERRAFORM,
        "a 3.0.0; b 3.0.0",
    ),
    "values passed through two levels": (
        root(call("./m", 'v = "a"'), call("./m", 'v = "b"', name="n"))
        | {
            "m/main.tf": variable() + call("../n", "v = var.v"),
            "n/main.tf": variable() + call("../${var.v}"),
        },
        NOT_ON_TERRAFORM,
        "a 3.0.0; b 3.0.0",
    ),
    "a module between that is called twice": (
        root(call("./m", 'v = "a"'), call("./o", name="o"))
        | {
            "o/main.tf": call("../m", 'v = "b"'),
            "m/main.tf": variable() + call("../n", "v = var.v"),
            "n/main.tf": variable() + call("../${var.v}"),
        },
        NOT_ON_TERRAFORM,
        "a 3.0.0; b 3.0.0",
    ),
    "a recursion that ends": (
        root(call("./m", 'v = "m"')) | {"m/main.tf": variable() + call("../${var.v}", 'v = "a"')},
        NOT_ON_TERRAFORM,
        "a 3.0.0",
    ),
    "null for a variable that is not nullable": (
        root(call("./m", "v = null"))
        | {
            "m/main.tf": variable('default = "a"', "nullable = false")
            + call('../${coalesce(var.v, "b")}')
        },
        NOT_ON_TERRAFORM,
        "a 3.0.0",
    ),
    "a variable's type converts its value": (
        root(variable("type = string", "default = 1"), call('./${var.v == "1" ? "a" : "b"}')),
        NOT_ON_TERRAFORM,
        "a 3.0.0",
    ),
    "an optional attribute's default, which pinman does not fill in": (
        root(
            variable('type = object({ k = optional(string, "a") })', "default = {}"),
            call('./${lookup(var.v, "k", "b")}'),
        ),
        NOT_ON_TERRAFORM,
        Differs("a 3.0.0", UNKNOWN),
    ),
    "a const variable, which OpenTofu knows from 1.12": (
        root(variable('default = "a"', "const = true"), BY_VARIABLE)
        | {"terraform.tfvars": 'v = "b"'},
        "b 3.0.0",
        Differs(STOPS, "b 3.0.0"),
    ),
    "a variable whose value comes from outside": (
        root(variable(), BY_VARIABLE),
        Differs(STOPS, UNKNOWN),
    ),
    "a resource's attribute": (root(use("d"), call("./${d_x.x.id}")), Differs(STOPS, UNKNOWN)),
    "a function that pinman does not have": (
        root(call('./${strrev("a")}')),
        Differs("a 3.0.0", UNKNOWN),
    ),
}


@cases(CASES)
def test_agrees(engine, files, outcome, registry, tmp_path):
    check(registry, tmp_path, engine, files, outcome)
