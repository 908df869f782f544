import json

import click

from pinman.apply import NotWritten
from pinman.auditing import Options, Session, open_estate
from pinman.cli.downloads import download_bars
from pinman.cli.options import estate_options, format_option, path_argument, selection_options
from pinman.cli.output import Exit, Output, warn
from pinman.deliver import fix
from pinman.plan.fix import Plan, Request
from pinman.policy import Step
from pinman.report.diff import render_diff
from pinman.report.fix import render_fix
from pinman.report.fix_json import fix_document
from pinman.report.terminal import Screen
from pinman.report.words import some
from pinman.selection import Selection
from pinman.vcs import find_top


@click.command("fix")
@path_argument
@click.option("--unify", is_flag=True, help="Also move roots to the policy's pins, and end splits.")
@click.option(
    "--upgrade",
    type=click.Choice([step.value for step in Step], case_sensitive=False),
    help="Also move to the newest releases within this distance.",
)
@click.option("--to", metavar="VERSION", help="Also move the one --provider to this release.")
@click.option("--allow-downgrade", is_flag=True, help="Let a root go back to an older version.")
@click.option("--no-lock", is_flag=True, help="Write no locks.")
@click.option("--dry-run", is_flag=True, help="Write nothing, and print a diff for git apply.")
@format_option("text", "json")
@selection_options
@estate_options
def command(
    options: Options,
    output: Output,
    selection: Selection,
    unify: bool,
    upgrade: str | None,
    to: str | None,
    allow_downgrade: bool,
    no_lock: bool,
    dry_run: bool,
    form: str,
) -> int:
    """Mend what can be mended. No selected version moves unless a flag asks for it."""
    if sum(map(bool, (unify, upgrade, to))) > 1:
        raise click.UsageError("Give only one of --unify, --upgrade and --to.")
    if to is not None and len(selection.providers) != 1:
        raise click.UsageError("--to needs one --provider.")
    step = Step(upgrade) if upgrade else None
    request = Request(
        selection, unify, step, to, allow_downgrade, not no_lock, path=str(options.path)
    )
    with open_estate(options, output.progress) as session:
        with download_bars(output) as meter:
            plan = fix.plan(session, request, meter)
        try:
            if not dry_run:
                fix.write(session, plan)
        except NotWritten as error:
            warn(f"error: {error}")
            return Exit.INCOMPLETE
        _show(session, plan, output, form, dry_run)
        return _outcome(session, plan, request, output)


def _show(session: Session, plan: Plan, output: Output, form: str, dry_run: bool) -> None:
    hazards = fix.hazards(session, plan)
    if form == "json":
        document = fix_document(plan, hazards, written=not dry_run)
        output.write(json.dumps(document, indent=2) + "\n")
    elif dry_run:
        base = session.workspace.disk.base
        output.write(render_diff(plan.changes, str(base.relative_to(find_top(base) or base))))
        told = render_fix(plan, hazards, Screen(), dry_run=True, verbose=output.verbose)
        for line in told.splitlines():
            output.note(line)
    else:
        screen = output.screen
        output.write(render_fix(plan, hazards, screen, dry_run=False, verbose=output.verbose))


def _outcome(session: Session, plan: Plan, request: Request, output: Output) -> Exit:
    asked = request.selection.has_root
    code = output.outcome(u for u in session.unread() if not u.roots or any(map(asked, u.roots)))
    if lacking := sorted({root for left in plan.left if left.cause for root in left.roots}):
        warn(f"error: something that was needed could not be had for {some(lacking)}")
        return Exit.INCOMPLETE
    return code
