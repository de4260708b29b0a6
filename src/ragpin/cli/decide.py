"""Commands that reach a decision."""

import click

from ragpin.cli.shell import project, say, show_blocks


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@click.pass_context
def gate(ctx: click.Context, revision: str | None) -> None:
    """Compare the results with REV (default: main) and the baseline."""
    from ragpin.report.gate_blocks import gate_blocks
    from ragpin.workflows import gating

    report = gating.gate(project(), revision)
    show_blocks(gate_blocks(report, 10))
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
