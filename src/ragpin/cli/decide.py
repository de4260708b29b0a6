"""Commands that reach a decision."""

from typing import TYPE_CHECKING

import click

from ragpin.cli.shell import project, say, show_blocks, workspace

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
    from ragpin.report.forms import FORMS
    from ragpin.workflows import gating

    report = gating.gate(workspace(), revision, not no_text, only)
    click.echo(FORMS[form](report))
    ctx.exit(report.exit_code)


@click.command()
@revision_argument
@only_option
@no_text_option
@click.pass_context
def ci(ctx: click.Context, revision: str | None, only: "Part | None", no_text: bool) -> None:
    """Recompute the results, check the committed ones, gate, and publish the report."""
    from ragpin.report.forms import FORMS
    from ragpin.workflows import ci as workflow

    table, report = workflow.ci(project(), revision, not no_text, only)
    if table:
        say(table)
    click.echo(FORMS["terminal"](report))
    ctx.exit(report.exit_code)


@click.command()
@click.option("--reason", required=True, help="Why, for the reviewer.")
def accept(reason: str) -> None:
    """Pin the current results as the baseline."""
    from ragpin.report.summary import summary_blocks
    from ragpin.workflows import gating

    here = project()
    show_blocks(summary_blocks(gating.accept(here, reason)))
    say(f"\nPinned in {here.baseline}. Commit it with the change.")
