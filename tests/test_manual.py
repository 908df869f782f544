"""The manual's commands run, its flags exist and its links lead somewhere."""

import re
import shlex

import click
import pytest

from pinman.cli.app import COMMANDS, app
from tests.support import story
from tests.support.engines import PROJECT
from tests.support.files import commit
from tests.support.run import pinman

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
SHOWN = re.compile(r"^\$ pinman ([^#|\n]*)", re.MULTILINE)


def shown(page):
    return [shlex.split(line) for line in SHOWN.findall(page.read_text())]


def test_getting_started_works_from_top_to_bottom(tmp_path, monkeypatch):
    commit(estate := story.copy(tmp_path / "estate"))
    monkeypatch.chdir(estate)
    for arguments in shown(PROJECT / "docs/getting-started.md"):
        offline = [] if arguments[0] == "explain" else ["--catalog", story.CATALOG]
        result = pinman(*arguments, *offline)
        assert result.exit_code == 0, (arguments, result.output)
    assert (estate / "environments/aws-eks/.terraform.lock.hcl").exists()


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(PROJECT)
    exec(re.search(r"```python\n(.*?)```", (PROJECT / "docs/commands.md").read_text(), re.S)[1])
    assert "invalid-syntax envs/gcp-landing/main.tf 2" in capsys.readouterr().out


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_in_the_list_of_commands(name):
    text = (PROJECT / "docs/commands.md").read_text()
    row = re.search(rf"^\| `{name}\b.*", text, re.MULTILINE)[0]
    shared = text.partition("## Shared flags")[2].partition("\n\n`--provider")[0]
    options = (
        each for each in app.get_command(None, name).params if isinstance(each, click.Option)
    )
    flags = {option.opts[0] for option in options}
    assert (
        set(re.findall(r"--[a-z-]+", row)) <= flags <= set(re.findall(r"--[a-z-]+", row + shared))
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
