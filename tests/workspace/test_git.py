import json
import subprocess
import sys

import pytest

from tests.support.files import commit, git, write
from tests.support.hcl import BACKEND, lock, requires
from tests.support.run import report

LOCK = ".terraform.lock.hcl"
ROOT = BACKEND + requires(aws="~> 5.0")
LOCKED = lock("hashicorp/aws", "5.0.0", "~> 5.0")


def locks(audited):
    return {path: found["lock"] for path, found in audited.directories.items()}


def ignore_lines(audited):
    return [(f["file"], f["line"], f["roots"]) for f in audited.findings("ignored-lock")]


@pytest.fixture
def estate(tmp_path):
    top = tmp_path / "estate"
    names = ("tracked", "untracked", "ignored", "missing", "forced")
    write(
        top, {f"envs/{name}/main.tf": ROOT for name in names} | {"envs/unneeded/main.tf": BACKEND}
    )
    write(top, {f"envs/{name}/{LOCK}": LOCKED for name in ("tracked", "forced")})
    commit(top)
    commit(write(top, {".gitignore": f"# locks\nenvs/ignored/{LOCK}\nenvs/forced/{LOCK}\n"}))
    return write(top, {f"envs/{name}/{LOCK}": LOCKED for name in ("untracked", "ignored")})


def test_every_state_of_a_lock(estate):
    audited = report(estate, "--offline")
    expected = {
        f"envs/{name}": name for name in ("tracked", "untracked", "ignored", "missing", "unneeded")
    }
    assert locks(audited) == expected | {"envs/forced": "tracked"}
    assert ignore_lines(audited) == [(".gitignore", 2, ["envs/ignored"])]


def test_from_a_subdirectory(estate):
    audited = report(estate / "envs" / "ignored", "--offline")
    assert ignore_lines(audited) == [("../../.gitignore", 2, ["."])]


def test_in_a_linked_worktree(estate, tmp_path):
    git(estate, "worktree", "add", "-q", tmp_path / "linked")
    audited = report(tmp_path / "linked", "--offline")
    assert locks(audited)["envs/tracked"] == "tracked"
    assert ignore_lines(audited) == [(".gitignore", 2, ["envs/ignored"])]


@pytest.mark.parametrize("in_hook", [False, True])
def test_a_submodule_has_its_own_index_and_ignore_files(estate, tmp_path, monkeypatch, in_hook):
    outer = write(tmp_path / "outer", {".gitignore": f"{LOCK}\n", "top/main.tf": ROOT})
    commit(outer)
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", "-q", estate, "sub")
    if in_hook:
        monkeypatch.setenv("GIT_DIR", str(outer / ".git"))
        monkeypatch.setenv("GIT_INDEX_FILE", str(outer / ".git" / "index"))
    audited = report(outer, "--offline")
    assert locks(audited)["sub/envs/tracked"] == "tracked"
    assert ignore_lines(audited) == [
        (".gitignore", 1, ["top"]),
        ("sub/.gitignore", 2, ["sub/envs/ignored"]),
    ]


def test_the_deciding_line_is_the_last_of_the_nearest_file(tmp_path):
    files = {f"{root}/main.tf": ROOT for root in ("a", "b", ":c d")}
    files |= {
        ".gitignore": "*.hcl\r\n.terraform*\r\n",
        "a/.gitignore": f"!{LOCK}",
        "b/.gitignore": LOCK,
    }
    commit(write(tmp_path, files))
    audited = report(tmp_path, "--offline")
    assert sorted(ignore_lines(audited)) == [
        (".gitignore", 2, [":c d"]),
        ("b/.gitignore", 1, ["b"]),
    ]
    assert [finding["roots"] for finding in audited.findings("missing-lock")] == [["a"]]


def test_outside_a_repository_a_lock_is_present_and_ignore_files_still_apply(tmp_path):
    files = {"a/main.tf": ROOT, f"a/{LOCK}": LOCKED, "b/main.tf": ROOT, ".gitignore": LOCK}
    audited = report(write(tmp_path, files), "--offline")
    assert locks(audited) == {"a": "present", "b": "missing"}
    assert ignore_lines(audited) == [(".gitignore", 1, ["b"])]


def test_caches_and_ignored_directories_are_skipped_unless_asked_for(tmp_path):
    commit(write(tmp_path, {"kept/main.tf": ROOT}))
    skipped = ("a/.terraform/modules/m", "a/.terragrunt-cache/x", "build/out")
    write(tmp_path, {f"{path}/main.tf": ROOT for path in (*skipped, "new")})
    write(tmp_path, {".gitignore": "build/\nkept/\n"})
    assert list(report(tmp_path, "--offline").directories) == ["kept", "new"]
    assert list(report(tmp_path / "build", "--offline").directories) == ["out"]


def test_a_program_that_the_repository_names_is_not_run(estate, tmp_path):
    git(estate, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    report(estate, "--offline")
    assert not (tmp_path / "ran").exists()
    git(estate, "status")
    assert (tmp_path / "ran").exists()


def test_a_git_that_fails_is_not_a_clean_result(estate):
    (estate / ".git" / "index").write_text("damaged")
    audited = report(estate, "--offline", exit_code=3)
    assert locks(audited)["envs/tracked"] == "present"


def test_without_git_the_audit_runs_and_says_what_it_left_out(estate, monkeypatch):
    monkeypatch.setenv("PATH", "")
    command = [sys.executable, "-m", "pinman", "report", estate, "--offline", "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "git is not installed" in [each["reason"] for each in json.loads(done.stdout)["unread"]]
