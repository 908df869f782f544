"""How a lock, and local state, bear on what is selected."""

import json

from tests.agreement.cases import (
    Differs,
    Link,
    block,
    call,
    cases,
    check,
    locked,
    pins,
    sources,
    use,
    with_lock,
)
from tests.agreement.outcomes import LOCK, STOPS, UNKNOWN
from tests.support.registry import PLATFORMS, zh

TERRAFORM, OPENTOFU = "registry.terraform.io", "registry.opentofu.org"
A = "HOST/hashicorp/a"


def lock_with(*lines):
    return with_lock(locked(A, "1.0.0", *lines))


def hashes(*found):
    return f"hashes = {json.dumps(found)}"


def state(*providers, instances=({"attributes": {}},)):
    resources = [
        {
            "mode": "managed",
            "type": "z_x",
            "name": f"x{n}",
            "provider": provider,
            "instances": instances,
        }
        for n, provider in enumerate(providers)
    ]
    header = {"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "x"}
    return json.dumps(header | {"resources": resources})


B_IN_STATE = state('provider["HOST/hashicorp/b"]')
CASES = {
    "a newer release exists": (with_lock(locked()), "a 1.0.0"),
    "only the constraints changed": (
        with_lock(locked(A, "1.0.0", 'constraints = "1.0.0"'), pins(a="< 3")),
        "a 1.0.0 (< 3.0.0)",
    ),
    "entries unused and missing": (with_lock(locked("HOST/hashicorp/b")), "a 3.0.0"),
    "outside the constraints": (with_lock(locked(), pins(a="> 1", b="1")), "a fails; b 1.0.0"),
    "no longer published": (with_lock(locked(A, "1.5.0")), "a fails"),
    "a pre-release that no term names": (
        with_lock(locked("HOST/hashicorp/pre", "2.0.0-rc1"), pins(pre=">= 1")),
        "pre fails",
    ),
    "a pre-release with no constraint": (
        with_lock(locked("HOST/hashicorp/pre", "2.0.0-rc1"), use("pre")),
        "pre fails",
    ),
    "a pre-release that is named": (
        with_lock(locked("HOST/hashicorp/pre", "2.0.0-rc1"), pins(pre="2.0.0-rc1")),
        "pre 2.0.0-rc1 (2.0.0-rc1)",
    ),
    "the newest has no package here, and the locked one has": (
        with_lock(locked("HOST/hashicorp/rare"), use("rare")),
        "rare 1.0.0",
    ),
    "hashes out of order, extra and unknown": (
        lock_with(
            hashes(*(zh("hashicorp/a", "1.0.0", name) for name in PLATFORMS), "h1:x", "h9:x")
        ),
        "a 1.0.0",
    ),
    "what is accepted": (
        with_lock(
            "\ufeff# any header\n// comment\n".replace("\n", "\r\n")
            + block('module "m"')
            + locked(A, "1.0.0", 'constraints = ""').replace("\n", "\r\n")
        ),
        "a 1.0.0",
    ),
    "an empty file": (with_lock(""), "a 3.0.0"),
    "a symlink": ({"main.tf": use("a"), LOCK: Link("../lock"), "../lock": locked()}, "a 1.0.0"),
    "a dangling symlink": ({"main.tf": use("a"), LOCK: Link("nowhere")}, "a 3.0.0"),
    "a child's lock": (
        {"main.tf": call("./m"), "m/main.tf": use("a"), f"m/{LOCK}": locked()},
        "a 3.0.0",
    ),
    **{
        f"the line {line}": (lock_with(line), STOPS)
        for line in (
            'constraints = ">= 1"',
            'constraints = "< 2.0.0, >= 1.0.0"',
            "other = 1",
            "hashes = []",
            'hashes = ["x"]',
        )
    },
    "a short version": (with_lock(locked(A, "1.0")), STOPS),
    "a short address": (with_lock(locked("hashicorp/a")), STOPS),
    "an address with capitals": (with_lock(locked("HOST/HashiCorp/a")), STOPS),
    "a repeated entry": (with_lock(locked() * 2), STOPS),
    "a merge conflict": (with_lock(f"<<<<<<< ours\n{locked()}=======\n>>>>>>> theirs\n"), STOPS),
    "Terraform's lock": (
        with_lock(
            locked(f"{TERRAFORM}/hashicorp/a") + locked(f"{TERRAFORM}/acme/b"),
            use("a") + sources(b="acme/b"),
        ),
        "a 1.0.0; acme/b 1.0.0",
        "a 1.0.0; acme/b 3.0.0",
    ),
    "Terraform's lock, outside the constraints": (
        with_lock(locked(f"{TERRAFORM}/hashicorp/a"), pins(a="> 1")),
        "a fails",
    ),
    "OpenTofu's lock": (with_lock(locked(f"{OPENTOFU}/hashicorp/a")), "a 3.0.0", "a 1.0.0"),
    "entries of both": (
        with_lock(locked(f"{TERRAFORM}/hashicorp/a") + locked(f"{OPENTOFU}/hashicorp/a", "2.0.0")),
        "a 1.0.0",
        "a 2.0.0",
    ),
    "Terraform's registry, by name": (
        with_lock(
            locked(f"{TERRAFORM}/hashicorp/a"), sources(x=f"{TERRAFORM}/hashicorp/a") + use("a")
        ),
        "a 1.0.0",
        f"a 1.0.0; {TERRAFORM}/hashicorp/a 1.0.0",
    ),
    "state alone": (
        {
            "main.tf": use("a"),
            "terraform.tfstate": state(
                'provider["HOST/hashicorp/b"]',
                'provider["HOST/acme/a"].alias',
                'module.m.provider["HOST/hashicorp/c"]',
                'provider["terraform.io/builtin/terraform"]',
            ),
        },
        "a 3.0.0; acme/a 3.0.0; b 3.0.0; c 3.0.0",
    ),
    "state and a lock": (
        with_lock(locked("HOST/hashicorp/b")) | {"terraform.tfstate": B_IN_STATE},
        "a 3.0.0; b 1.0.0",
    ),
    "state and a constraint": (
        {"main.tf": pins(b="< 3"), "terraform.tfstate": B_IN_STATE},
        "b 2.0.0 (< 3.0.0)",
    ),
    "Terraform's state": (
        {"main.tf": use("a"), "terraform.tfstate": state(f'provider["{TERRAFORM}/acme/b"]')},
        "a 3.0.0; acme/b 3.0.0",
    ),
    "Terraform's state, where a child names its registry": (
        {
            "main.tf": call("./m"),
            "m/main.tf": sources(b=f"{TERRAFORM}/acme/b"),
            "terraform.tfstate": state(f'provider["{TERRAFORM}/acme/b"]'),
        },
        "acme/b 3.0.0",
        f"{TERRAFORM}/acme/b 3.0.0",
    ),
    "a resource in state with no instances": (
        {
            "main.tf": use("a"),
            "terraform.tfstate": state('provider["HOST/hashicorp/b"]', instances=()),
        },
        "a 3.0.0; b 3.0.0",
    ),
    "an attribute in state that looks like a provider": (
        {
            "main.tf": use("a"),
            "terraform.tfstate": state(
                'provider["HOST/hashicorp/a"]',
                instances=[{"attributes": {"provider": 'provider["HOST/hashicorp/b"]'}}],
            ),
        },
        "a 3.0.0",
    ),
    "state under a local backend": (
        {
            "main.tf": use("a") + block("terraform", block('backend "local"')),
            "terraform.tfstate": B_IN_STATE,
        },
        "a 3.0.0; b 3.0.0",
    ),
    "state at the local backend's path": (
        {
            "main.tf": use("a")
            + block("terraform", block('backend "local"', 'path = "../x.tfstate"')),
            "../x.tfstate": B_IN_STATE,
        },
        "a 3.0.0; b 3.0.0",
    ),
    "empty state": ({"main.tf": use("a"), "terraform.tfstate": ""}, "a 3.0.0"),
    "state that is not JSON": (
        {"main.tf": use("a"), "terraform.tfstate": "{"},
        Differs(STOPS, UNKNOWN),
    ),
    "state from 0.12": (
        {"main.tf": use("a"), "terraform.tfstate": state("provider.b")},
        Differs(STOPS, UNKNOWN),
    ),
    "an override makes the backend local": (
        {
            "main.tf": use("a") + block("terraform", block('backend "local"', 'path = "x"')),
            "override.tf": block("terraform", block('backend "local"')),
            "terraform.tfstate": B_IN_STATE,
        },
        "a 3.0.0; b 3.0.0",
    ),
    "state beside a backend that has another path": (
        {
            "main.tf": use("a") + block("terraform", block('backend "local"', 'path = "x"')),
            "x": "",
            "y.tfstate": B_IN_STATE,
        },
        "a 3.0.0",
    ),
    "state with a BOM": (
        {"main.tf": use("a"), "terraform.tfstate": "\ufeff" + B_IN_STATE},
        Differs(STOPS, UNKNOWN),
    ),
}


@cases(CASES)
def test_agrees(engine, files, outcome, registry, tmp_path):
    check(registry, tmp_path, engine, files, outcome)
