"""No input makes a parser raise. `benchmarks/parsers.py` shows that none makes it slow."""

import json
import os
import random

import pytest

from tests.support.engines import PROJECT
from tests.support.hcl import call, lock, requires
from tests.support.mutants import mutate
from tests.support.parsers import PARSERS

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "2000"))
SEEDS = {
    "hcl": [
        (PROJECT / "tests/data/grammar.tf").read_text(),
        requires(aws="~> 5.0") + call("a/b/c", "1") + 'import {\n  to = module.a["x"].b_c.d\n}\n',
        'module "m" {\n  source = "${1/0}${[1][2]}${-1e999}"\n  providers = { a.b = c.d }\n}\n',
    ],
    "json": [
        json.dumps(
            {
                "terraform": [{"required_providers": {"a": {"source": "b/a", "version": "1"}}}],
                "module": {"m": {"source": "${var.x}", "version": 1e9, "providers": {"a": "b"}}},
                "resource": {"a_b": {"c": {"provider": "a"}}},
            }
        )
    ],
    "constraint": [
        ">= 1.2.3-rc.1+b, < 2, != 1.5",
        "~> v01.2.3.4",
        "1.0.0-0a.1~",
        "= 99999999999999999999",
    ],
    "source": [
        "git::https://u:p@[::1]:80/a.git//b/../c?ref=v1&depth=1",
        "git@github.com:a/b.git//c",
        "github.com/a/b/c?ref=1",
        "host.example:443/ns/name/system//sub",
        "s3::https://s3.amazonaws.com/b/a.zip",
    ],
    "lock": [lock("hashicorp/aws", "5.0.0", "~> 5.0") + lock("a/b", "1.0.0-rc1")],
    "cli config": ['host "a" {\n  services = { "b.v1" = "c", d = [1, true] }\n}\nx { y {} }\n'],
}


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_refused_without_a_traceback(name):
    rng = random.Random(3)
    failures = []
    for _ in range(ROUNDS):
        text = mutate(mutate(rng.choice(SEEDS[name]), rng), rng)
        try:
            PARSERS[name](text)
        except Exception as error:
            failures.append((text, error))
    assert failures[:3] == []
