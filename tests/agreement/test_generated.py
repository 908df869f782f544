"""Generated estates, held to a real `init` in every root.

PINMAN_TEST_ROOTS=500 PINMAN_TEST_SEED=2 pytest -s tests/agreement/test_generated.py
"""

import os
import re
from collections import Counter

import pytest

from pinman.model.engine import Engine
from tests.agreement.outcomes import by_engine, by_pinman
from tests.support.generate import generated
from tests.support.run import report

ROOTS = int(os.environ.get("PINMAN_TEST_ROOTS", 16))
SEED = int(os.environ.get("PINMAN_TEST_SEED", 1))


@pytest.mark.parametrize("engine", Engine)
def test_every_root_agrees_with_init(engine, registry, tmp_path):
    different, kinds = [], Counter()
    with generated(tmp_path, registry, engine, roots=ROOTS, seed=SEED) as estate:
        audited = report(estate.top)
        for root in estate.roots:
            foretold = by_pinman(audited.directories[root])
            real, printed = by_engine(engine, estate.top / root)
            kinds[next((k for k in ("stops", "fails") if k in real), "succeeds")] += 1
            if foretold != real:
                different.append(
                    f"{estate.top / root}\npinman: {foretold}\ninit: {real}\n{printed}"
                )
    print(f"{engine}: {ROOTS} roots, {dict(kinds)}, {len(different)} differ")
    assert not different, "\n".join(different)
    assert audited.document["unread"] == []
    assert ROOTS / 2 < kinds["succeeds"] < ROOTS, "both success and failure must be put to the test"


def test_a_seed_gives_one_estate_and_faults_can_be_left_out(registry, tmp_path):
    texts = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        with generated(folder, registry, "opentofu", roots=8, seed=SEED, faults=False) as estate:
            audited = report(estate.top)
        assert [root for root in estate.roots if audited.directories[root]["init_fails"]] == []
        files = (file for file in sorted(estate.top.rglob("*")) if file.is_file())
        texts.append([re.sub(r"127\.0\.0\.1:\d+", "", file.read_text()) for file in files])
    assert texts[0] == texts[1]
