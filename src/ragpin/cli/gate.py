"""Commands that reach a decision."""

from typing import TYPE_CHECKING

import click

from ragpin.cli.shell import project, runner, say, show_blocks

if TYPE_CHECKING:
    from ragpin.measures.names import Part

revision_argument = click.argument("revision", metavar="[REV]", required=False)
only_option = click.option(
    "--only", type=click.Choice(["retrieval", "answers"]), help="Judge only this part."
)
no_text_option = click.option("--no-text", is_flag=True, help="Leave the corpus's text out.")


@click.command()
@revision_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["terminal", "json", "markdown", "html"]),
    default="terminal",
    show_default=True,
)
@only_option
@no_text_option
@click.pass_context
def gate(
    ctx: click.Context, revision: str | None, form: str, only: "Part | None", no_text: bool
) -> None:
    """Compare the results with REV (default: main) and the baseline."""
    from ragpin.commands import gate as command
    from ragpin.report.forms import FORMS

    report = command.gate(runner(), revision, not no_text, only)
    click.echo(FORMS[form](report))
    ctx.exit(report.exit_code)


@click.command()
@revision_argument
@only_option
@no_text_option
@click.pass_context
def ci(ctx: click.Context, revision: str | None, only: "Part | None", no_text: bool) -> None:
    """Compute the results afresh, gate them, and publish the report."""
    from ragpin.commands import ci as command
    from ragpin.report.forms import FORMS

    table, report = command.ci(project(), revision, not no_text, only)
    if table:
        say(table)
    click.echo(FORMS["terminal"](report))
    ctx.exit(report.exit_code)


@click.command()
@click.option("--reason", required=True, help="Why, for the reviewer.")
def accept(reason: str) -> None:
    """Pin the current results as the baseline."""
    from ragpin.commands import accept as command
    from ragpin.report.summary import summary_blocks

    here = runner()
    show_blocks(summary_blocks(command.accept(here, reason)))
    say(f"\nPinned in {here.project.baseline}. Commit it with the change.")
