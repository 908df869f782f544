"""Generated estates, held to a real `init` before and after.

PINMAN_TEST_ROOTS=100 PINMAN_TEST_SEED=2 pytest -s tests/fix/test_generated.py
"""

import difflib
import os
import re
import shutil

import pytest

from pinman.model.engine import Engine
from tests.support.engines import run_engine
from tests.support.fixing import LOCK, contents, fix
from tests.support.generate import generated
from tests.support.run import pinman, report

ROOTS = int(os.environ.get("PINMAN_TEST_ROOTS", 8))
SEED = int(os.environ.get("PINMAN_TEST_SEED", 1))
_TOKEN = re.compile(rb'"(?:[^"\\]|\\.)*"|[\w-]+|\S')
_MAY_GO = re.compile(rb'"?version"?|"v?[\d<>=~!].*"|[=:,]')


def selections(engine, top, roots, scratch):
    """What a real `init` installs in each root, in a copy; None where it fails."""
    copy, found = shutil.copytree(top, scratch), {}
    for root in roots:
        done = run_engine(engine, copy / root, "init")
        pattern = r"- Installed (\S+) v(\S+)|Downloading (\S+) (\S+) for (\S+)"
        lines = re.findall(pattern, done.stdout)
        found[root] = (
            None if done.returncode else {a or f"{c} {e}": b or d for a, b, c, d, e in lines}
        )
    return found


def assert_only_versions_went(before, after):
    """Every token stays, in order, unless it is part of a `version` argument."""
    for name, old in before.items():
        if old != after[name] and not name.endswith(LOCK):
            was, now = _TOKEN.findall(old), _TOKEN.findall(after[name])
            remaining = iter(now)
            kept = [token for token in was if not _MAY_GO.fullmatch(token)]
            assert all(token in remaining for token in kept), name
            lines = old.splitlines(True), after[name].splitlines(True)
            for tag, i, j, _, _ in difflib.SequenceMatcher(None, *lines, False).get_opcodes():
                touched = b"".join(lines[0][i:j])
                assert tag == "equal" or not re.search(rb"resource|data|backend", touched), name


@pytest.mark.parametrize("engine", Engine)
def test_init_selects_what_the_plan_says(engine, registry, tmp_path):
    with generated(tmp_path, registry, engine, roots=ROOTS, seed=SEED) as (top, roots):
        files, before = contents(top), selections(engine, top, roots, tmp_path / "before")
        working = [root for root in roots if before[root] is not None]
        other = shutil.copytree(top, tmp_path / "other")

        plain = fix(top)
        assert len(plain.files) > ROOTS / 2
        assert selections(engine, top, working, tmp_path / "after") == {
            root: before[root] for root in working
        }
        assert_only_versions_went(files, contents(top))
        assert fix(top).files == []

        used = [name for root in working for name in before[root] if name.count("/") == 1]
        moved = 0
        name = max(sorted(set(used)), key=used.count)
        upgrade = fix(other, "--provider", name, "--upgrade", "major")
        for root in upgrade.document["roots"]:
            for change in root["changes"]:
                if not change["neutral"] and root["path"] in working:
                    assert change["subject"].endswith(name)
                    moved += before[root["path"]][name] != change["after"]["version"]
                    before[root["path"]][name] = change["after"]["version"]
        assert selections(engine, other, working, tmp_path / "upgraded") == {
            root: before[root] for root in working
        }
        assert_only_versions_went(files, contents(other))
        assert moved

        for flags in (["--unify"], ["--upgrade", "major"], ["--upgrade", "minor", "--no-lock"]):
            copy = shutil.copytree(tmp_path / "before", tmp_path / "".join(flags))
            assert pinman("fix", copy, *flags).exit_code == 0
            fails = report(copy).directories
            assert "--no-lock" in flags or not [r for r in working if fails[r]["init_fails"]]
    print(f"{engine}: {len(working)} of {ROOTS} init, {len(plain.files)} files, {moved} moved")
