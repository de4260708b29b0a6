"""Commands that set a project up."""

from pathlib import Path

import click

from ragpin.cli.shell import project, show_blocks
from ragpin.errors import UserError, choices

FILE = click.Path(path_type=Path, exists=True, dir_okay=False)


@click.command()
@click.argument(
    "folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path, file_okay=False)
)
@click.option("--corpus", type=click.Path(path_type=Path, exists=True), help="Your documents.")
@click.option("--evalset", type=FILE, help="Your queries and their labels.")
@click.option("--example", is_flag=True, help="Use the bundled help centre and its eval set.")
@click.option(
    "--ci",
    type=click.Choice(["github", "gitlab", "none"]),
    help="The CI job to write. By default the one that `origin` names, or else both.",
)
@click.option("--no-run", is_flag=True, help="Stop after writing the files.")
def init(
    folder: Path,
    corpus: Path | None,
    evalset: Path | None,
    example: bool,
    ci: str | None,
    no_run: bool,
) -> None:
    """Put the pipeline into DIR, run it, and pin the first baseline."""
    from ragpin.report.set_up import created_blocks
    from ragpin.workflows import init as workflow

    if corpus and not example:
        created = workflow.init(folder, corpus, evalset, ci, not no_run)
    elif example and not (corpus or evalset):
        created = workflow.init_example(folder, ci, not no_run)
    else:
        raise click.UsageError("Give either --corpus PATH [--evalset FILE], or --example.")
    show_blocks(created_blocks(created))


@click.command()
@click.argument("name")
def stage(name: str) -> None:
    """Run one stage of the pipeline. DVC calls this."""
    from ragpin.workflows.stages import STAGES

    if name not in STAGES:
        raise UserError(f"There is no stage {name!r}.{choices(name, STAGES)}")
    STAGES[name](project())
