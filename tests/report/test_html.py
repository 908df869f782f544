"""The page as real Chromium builds it."""

import html
import os
import re
import subprocess

import pytest

from tests.support.engines import program
from tests.support.files import write
from tests.support.hcl import BACKEND, call, requires
from tests.support.run import pinman

MARKUP = "<img src=x onerror=document.title='owned'>\"&amp;<!--"
QUIET = "disable-gpu disable-quic no-first-run disable-sync"
QUIET += " disable-background-networking disable-component-update"


@pytest.fixture
def page(tmp_path, registry):
    registry.spec["providers"] = {"hashicorp/aws": ["4.0.0", "5.1.0", "6.0.0", "7.0.0"]}
    files = {f"v{major}/main.tf": BACKEND + requires(aws=f"~> {major}.0") for major in (4, 5, 6, 7)}
    files |= {
        "pinman.toml": '[[pin]]\nprovider = "aws"\nroots = ["v5", "v6"]\nversion = "~> 5.0"\n',
        "v7/call.tf": call("../m"),
        "m/main.tf": requires(aws=">= 4.0"),
        f"{MARKUP}/main.tf": BACKEND + requires(aws="</script><b>1"),
    }
    target = tmp_path / "report.html"
    assert (
        pinman("report", write(tmp_path / "e", files), "--format", "html", "-o", target).exit_code
        == 0
    )

    def load(fragment=""):
        flags = [f"--{flag}" for flag in QUIET.split()] + ["--no-sandbox"] * (os.geteuid() == 0)
        command = [program("chromium"), "--headless", *flags, f"--user-data-dir={tmp_path}/profile"]
        return subprocess.check_output(
            [*command, "--dump-dom", f"{target.as_uri()}#{fragment}"], text=True, timeout=120
        )

    return load


def test_the_page_shows_distance_and_chains_and_keeps_text_as_text(page):
    dom = page()
    assert re.findall(r'<td class="cell (\w+)">([^<]*)', dom) == [
        ("unknown", "?"),
        ("far", "4.0.0 ▼3"),
        ("ahead", "6.0.0 ▲1"),
        ("on", "5.1.0 ✓"),
        ("on", "7.0.0 ✓"),
    ]
    assert "&gt;= 4.0 at m/main.tf:3 through module.m" in dom
    assert MARKUP in html.unescape(dom)
    assert "<title>pinman report</title>" in dom
    assert not re.search(r"<img|<b>1|\s(src|href)=\"", dom)
    assert re.search(r">5 of 5 roots, (\d+) of \1 findings<", dom)


def test_search_and_filter(page):
    assert re.search(
        r">1 of 5 roots, 1 of \d+ findings<", page("q=V4/MAIN&rule=missing-lock&level=deny")
    )
