"""Commands about models: what they would cost, and whether a judge can be trusted."""

from pathlib import Path

import click

from ragpin.cli.shell import FILE, json_option, runner, say, show_blocks, show_json, show_result


@click.command()
@json_option
def estimate(as_json: bool) -> None:
    """Count the model calls that the next `dvc repro` would make, without making any."""
    from ragpin.commands import estimate as command
    from ragpin.report.blocks import Table

    costs = command.estimate(runner())
    if as_json:
        show_json([cost._asdict() for cost in costs])
    elif costs:
        rows = [[stage, *(f"{number:,}" for number in numbers)] for stage, *numbers in costs]
        show_blocks([Table(["stage", "calls", "input tokens, about", "max_calls"], rows)])
    else:
        say("No stage asks a language model.")


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.option(
    "--judge", "kind", type=click.Choice(["local", "llm"]), help="In place of the project's."
)
@click.option("--model")
@click.option("--base-url")
@click.option("--api-key-env", metavar="NAME", help="The variable that holds the key.")
@json_option
@click.pass_context
def calibrate(ctx: click.Context, /, path: Path, as_json: bool, **judge: str | None) -> None:
    """Compare a judge's scores with people's, from rows of query, contexts, answer and ratings."""
    from ragpin.commands import calibrate as command
    from ragpin.project.layout import Project
    from ragpin.report.calibration import calibration_blocks

    overrides = {name: value for name, value in judge.items() if value}
    result = command.calibrate(Project.nearest(), path, overrides)
    show_result(result.as_data(), calibration_blocks(result), as_json)
    ctx.exit(1 if result.failures else 0)
