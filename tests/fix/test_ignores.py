"""git stops ignoring locks, and goes on ignoring everything else."""

import pytest

from tests.support.files import commit, git, write
from tests.support.fixing import LOCK, fix
from tests.support.hcl import BACKEND, call, requires
from tests.support.run import pinman

ROOTS = {f"{name}/main.tf": BACKEND + requires(aws="~> 5.0") for name in ("a", "b[1]")}
CLUTTER = {"a/.terraform/x": "", "a/other.lock.hcl": "", "a/x.tfstate": ""}


def ignored(top):
    return set(git(top, "ls-files", "-oi", "--exclude-standard").splitlines())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"*.tfstate\r\n**/{LOCK}\r\n.terraform/", "*.tfstate\r\n.terraform/"),
        (f"\ufeff{LOCK}\n# kept\n", "\ufeff# kept\n"),
        (f"{LOCK}\n{LOCK}  \n/a/{LOCK}\n", ""),
        (".terraform*\n*.tfstate\n", f".terraform*\n!{LOCK}\n*.tfstate\n"),
        ("x\r\n*.lock.hcl", f"x\r\n*.lock.hcl\r\n!{LOCK}"),
        (f".terraform*\n{LOCK}\n", f".terraform*\n!{LOCK}\n"),
    ],
)
def test_an_exact_line_goes_and_a_broad_one_is_negated(estate, before, after):
    top = estate({**ROOTS, ".gitignore": before})
    commit(top)
    others = ignored(write(top, CLUTTER))
    done = fix(top)
    assert (top / ".gitignore").read_bytes() == after.encode()
    assert (ignored(top), done.left, done.document["remaining"]) == (others, [], [])
    assert (top / "a" / LOCK).exists()


def test_a_line_that_another_hides_is_found(estate):
    top = estate({"a/main.tf": ROOTS["a/main.tf"], ".gitignore": LOCK, "a/.gitignore": LOCK})
    assert fix(top).files == [".gitignore", "a/.gitignore", f"a/{LOCK}"]


@pytest.mark.parametrize("where", ["global", "exclude"])
def test_a_cause_outside_the_repository_is_overruled_from_its_top(estate, home, where):
    top = estate({**ROOTS, "a/.gitignore": LOCK})
    commit(top)
    cause = home / ".config/git/ignore" if where == "global" else top / ".git/info/exclude"
    write(cause.parent, {cause.name: f"{LOCK}\n"})
    fix(top)
    assert ((top / ".gitignore").read_text(), cause.read_text()) == (f"!{LOCK}\n", f"{LOCK}\n")
    assert ignored(top) == set()


def test_an_excused_root_goes_on_ignoring_its_lock(estate):
    policy = '[[ignore]]\nrule = "ignored-lock"\nroots = ["a"]\nreason = "a sandbox"\n'
    top = estate({**ROOTS, ".gitignore": f"{LOCK}\n"}, policy=policy)
    commit(top)
    assert fix(top).files == [".gitignore", f"b[1]/{LOCK}"]
    assert ignored(write(top, {f"a/{LOCK}": ""})) == {f"a/{LOCK}"}


def test_a_team_that_ignores_locks_on_purpose_gets_none(estate):
    top = estate({**ROOTS, ".gitignore": LOCK}, policy='[rules]\nignored-lock = "allow"\n')
    assert fix(top).files == []


def test_an_ignored_directory_is_not_opened(estate):
    top = estate(ROOTS)
    commit(top)
    done = fix(write(top, {".gitignore": "a/\n"}))
    assert ".gitignore" not in done.files
    assert "no line can undo a/" in done.reasons


@pytest.mark.parametrize(
    ("line", "after"), [(LOCK, ""), (".terraform*", f".terraform*\n!{LOCK}\n")]
)
@pytest.mark.parametrize(
    ("inside", "flags", "code", "freed"),
    [
        (".", ["--offline"], 3, ""),
        (".", ["--root", "a"], 0, f"!/a/{LOCK}\n"),
        ("a", [], 0, f"!/a/{LOCK}\n"),
    ],
)
def test_a_lock_is_let_through_once_it_is_there(
    estate, tmp_path, line, after, inside, flags, code, freed
):
    commit(top := estate({**ROOTS, ".gitignore": f"{line}\n"}))
    baseline = tmp_path / "baseline.json"
    pinman("check", top, "--write-baseline", baseline, "--no-cache")
    fix(top / inside, *flags, exit_code=code)
    assert pinman("check", top, "--baseline", baseline).exit_code == 0
    assert (top / ".gitignore").read_text() == f"{line}\n{freed}"
    fix(top)
    assert (top / ".gitignore").read_text() == after


def test_a_root_that_is_skipped_holds_only_the_line_that_ignores_its_lock(estate):
    lines = {".gitignore": f"/a/{LOCK}\n/c/{LOCK}\n", "b[1]/.gitignore": f"{LOCK}\n"}
    commit(top := estate({**ROOTS, "c/main.tf": ROOTS["a/main.tf"] + "x = {", **lines}))
    fix(top)
    assert [(top / name).read_text() for name in lines] == [f"/c/{LOCK}\n", ""]


def test_a_line_above_the_path_goes_if_no_configuration_lies_outside(estate):
    commit(top := estate({"a/main.tf": ROOTS["a/main.tf"], ".gitignore": f"{LOCK}\n"}))
    fix(top / "a")
    assert (top / ".gitignore").read_text() == ""


def test_a_lock_that_git_takes_is_not_lost_with_its_negation(estate):
    commit(top := estate({**ROOTS, ".gitignore": f"/a/.terraform*\n{LOCK}\n!/a/{LOCK}\n"}))
    fix(top)
    assert ignored(top) == set()


def test_no_lock_lets_through_the_locks_that_the_user_is_to_write(estate):
    commit(top := estate({**ROOTS, ".gitignore": f"{LOCK}\n"}))
    assert fix(top, "--no-lock").files == [".gitignore"]
    pinman("lock", top)
    assert ((top / "a" / LOCK).exists(), ignored(top)) == (True, set())


def test_a_lock_that_waits_stays_under_the_pattern_that_a_baseline_knows(estate, tmp_path):
    commit(top := estate({**ROOTS, ".gitignore": f".terraform*\n{LOCK}\n"}))
    baseline = tmp_path / "baseline.json"
    pinman("check", top, "--write-baseline", baseline)
    fix(top, "--root", "a")
    assert pinman("check", top, "--baseline", baseline).exit_code == 0
    fix(top)
    assert (top / ".gitignore").read_text() == f".terraform*\n!{LOCK}\n"


def test_a_module_outside_the_path_does_not_hold_the_line(estate):
    files = {"a/main.tf": ROOTS["a/main.tf"] + call("../net"), "net/main.tf": requires(aws=">= 5")}
    commit(top := estate({**files, ".gitignore": f"{LOCK}\n"}))
    fix(top / "a")
    assert (top / ".gitignore").read_text() == ""
