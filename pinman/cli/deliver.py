"""The flags of `fix` that verify and deliver its plan."""

from collections.abc import Iterable

import click

from pinman.cli.options import Command
from pinman.cli.output import Exit, warn
from pinman.model.answers import Cause
from pinman.model.verification import Status, Verdict
from pinman.report.words import count


def delivery_options(command: Command) -> Command:
    forges = click.Choice(("github", "gitlab", "gitea"), case_sensitive=False)
    options = (
        click.option("--verify", is_flag=True, help="Run init and validate, before and after."),
        click.option("--commit", is_flag=True, help="Commit the neutral edits, and each move."),
        click.option("--pr", is_flag=True, help="Keep a pull request for each of those instead."),
        click.option("--forge", type=forges, help="For --pr, where the remote does not tell."),
        click.option("--forge-url", metavar="URL", help="The forge's web root, likewise."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def verify_outcome(verdicts: Iterable[Verdict], otherwise: Exit) -> Exit:
    found = list(verdicts)
    if worse := {each.root for each in found if each.status is Status.FAILED}:
        warn(f"error: {count(len(worse), 'root')} got worse under --verify")
        return Exit.DENIED
    unrun = {each.messages[0] for each in found if each.cause not in (None, Cause.UNSUPPORTED)}
    for why in sorted(unrun):
        warn(f"error: not verified: {why}")
    return Exit.INCOMPLETE if unrun else otherwise
