"""What is said where a module was not read, or where the directory has been used before."""

import pytest

from pinman.model.engine import Engine
from tests.agreement.cases import SPEC, block, call, locked, pins, sources, use
from tests.agreement.outcomes import LOCK, by_engine, by_pinman
from tests.support.files import write
from tests.support.run import report

BACKEND = block("terraform", block('backend "local"'))
UNREAD = BACKEND + pins(a="~> 1.0") + call("./${var.unset}")


def test_with_no_lock_nothing_is_selected_and_the_reason_is_given(registry, tmp_path):
    registry.spec.update(SPEC)
    audited = report(write(tmp_path, {"main.tf": UNREAD}))
    provider = audited.providers()["hashicorp/a"]
    assert (provider["selected"], provider["allowed"], provider["major"]) == (None, None, "1")
    assert "var.unset" in provider["unresolved"]
    assert audited.directories["."]["init_fails"] is None


def test_a_lock_still_gives_the_versions(registry, tmp_path):
    registry.spec.update(SPEC)
    lock = "".join(locked(f"registry.terraform.io/hashicorp/{name}") for name in "ab")
    audited = report(write(tmp_path, {"main.tf": UNREAD, LOCK: lock}))
    assert audited.selected() == {"hashicorp/a": "1.0.0", "hashicorp/b": "1.0.0"}
    assert "lock-unused" not in audited.rules


@pytest.mark.parametrize("engine", Engine)
def test_pinman_speaks_of_a_fresh_checkout(engine, registry, tmp_path):
    releases = SPEC["modules"]["acme/net/aws"]
    registry.spec.update(SPEC, modules={"acme/net/aws": {"1.0.0": releases["1.0.0"]}})
    write(tmp_path, {"main.tf": BACKEND + call("acme/net/aws")})
    assert by_engine(engine, tmp_path)[0] == "a 1.0.0 (< 2.0.0)"
    registry.spec.update(SPEC)
    assert by_pinman(report(tmp_path).directories["."]) == "a 1.0.0 (< 3.0.0)"
    assert by_engine(engine, tmp_path)[0] == "a 1.0.0 (< 2.0.0)"


def test_a_beta_provider_passed_for_the_plain_one_is_no_finding(registry, tmp_path):
    registry.spec.update(SPEC)
    main = (
        BACKEND + sources(a="hashicorp/a", b="hashicorp/b") + call("./m", "providers = { a = b }")
    )
    audited = report(write(tmp_path, {"main.tf": main, "m/main.tf": use("a")}))
    assert (
        by_engine("terraform", tmp_path)[0]
        == by_pinman(audited.directories["."])
        == "a 3.0.0; b 3.0.0"
    )
    assert not audited.rules & {"missing-source", "invalid-syntax"}
