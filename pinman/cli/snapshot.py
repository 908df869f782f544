import click

from pinman.auditing import Options, open_estate
from pinman.cli.options import estate_options, path_argument
from pinman.cli.output import Output
from pinman.model.answers import Cause


@click.command("snapshot")
@path_argument
@estate_options
def command(options: Options, output: Output) -> int:
    """Save the registry answers that the estate needs, for --catalog."""
    if not output.file:
        raise click.UsageError("Missing option '--output'.")
    with open_estate(options, output.progress) as session:
        output.write(session.catalog.snapshot())
        unread = session.unread()
    return output.outcome(unread, failing=(Cause.FAILED, Cause.OFFLINE))
