import pytest

from tests.support.files import commit, write
from tests.support.hcl import BACKEND, requires
from tests.support.run import pinman, report


@pytest.fixture
def audit(tmp_path, registry):
    registry.spec["providers"] = {"hashicorp/aws": ["5.1.0", "6.0.0"]}

    def run(policy):
        old = {"main.tf": BACKEND + requires(aws="~> 5.0"), "pinman.toml": policy}
        new = {"prod/main.tf": BACKEND + requires(aws=">= 6.0")}
        for name, files in (("old", old), ("team/new", new)):
            commit(write(tmp_path / name, files))
        return report(tmp_path / "team/new", tmp_path / "old", "--no-cache")

    return run


def test_each_keeps_its_policy_and_splits_cross_them(audit, registry):
    audited = audit('[rules]\nmissing-lock = "allow"\n')
    assert list(audited.directories) == ["old", "team/new/prod"]
    assert [(f["rule"], f["roots"], f["file"]) for f in audited.document["findings"]] == [
        ("floor-only", ["team/new/prod"], "team/new/prod/main.tf"),
        ("major-split", ["old", "team/new/prod"], "old/main.tf"),
        ("missing-lock", ["team/new/prod"], "team/new/prod/main.tf"),
    ]
    assert audited.providers("old")["hashicorp/aws"]["declared"][0]["file"] == "old/main.tf"
    assert set(registry.requests.values()) == {1}


@pytest.mark.parametrize(
    "policy",
    [
        '[rules]\nmajor-split = "allow"\n',
        '[[pin]]\nprovider = "hashicorp/aws"\nversion = "~> 5.0"\n',
        '[[ignore]]\nrule = "major-split"\nreason = "frozen"\n',
    ],
)
def test_a_repository_can_stand_apart_on_purpose(audit, policy):
    assert "major-split" not in audit(policy).rules


def test_one_path_inside_another_is_refused(tmp_path):
    write(tmp_path, {"a/main.tf": BACKEND})
    result = pinman("report", tmp_path, tmp_path / "a", "--offline")
    assert result.exit_code == 2
    assert "lies inside" in result.stderr
