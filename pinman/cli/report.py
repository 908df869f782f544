import click

from pinman.auditing import Options, open_estate
from pinman.cli.options import estate_options, format_option, path_argument, selection_options
from pinman.cli.output import Output
from pinman.report import markdown, text
from pinman.report.as_json import to_report
from pinman.selection import Selection


@click.command("report")
@path_argument
@format_option("text", "json", "markdown")
@selection_options
@estate_options
def command(options: Options, output: Output, selection: Selection, form: str) -> int:
    """Show what every root will select, and what is wrong."""
    with open_estate(options, output.progress) as session:
        audit = selection.narrow(session.audit())
    opened = output.verbose or selection.is_narrowed
    if form == "json":
        output.write(to_report(audit).to_json())
    elif form == "markdown":
        output.write(markdown.render_report(audit, opened=opened))
    else:
        output.write(text.render_report(audit, output.screen, opened=opened))
    return output.outcome(audit.unread)
