"""Commands that set a project up."""

from pathlib import Path

import click

from ragpin.cli.shell import project, quick_start, set_option, show_blocks, workspace
from ragpin.errors import UserError, choices


@click.command()
@click.argument(
    "folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path, file_okay=False)
)
@click.option("--corpus", type=click.Path(path_type=Path, exists=True), help="Your documents.")
@click.option(
    "--evalset",
    type=click.Path(path_type=Path, exists=True),
    help="Your labels, in any form that `import` takes.",
)
@set_option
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
    changes: dict[str, object],
    example: bool,
    ci: str | None,
    no_run: bool,
) -> None:
    """Put the pipeline into DIR, run it, and pin the first baseline."""
    from ragpin.report.set_up import created_blocks
    from ragpin.workflows import init as workflow

    options = workflow.Options(changes, ci, not no_run)
    if corpus and not example:
        created = workflow.init(folder, corpus, evalset, options)
    elif example and not (corpus or evalset):
        created = workflow.init_example(folder, options)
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
    quick_start(with_arrow=name not in ("snapshot", "synth", "judge"))
    STAGES[name](project())


@click.command()
@click.option(
    "--queries", type=click.IntRange(1), default=20, show_default=True, help="How many to try."
)
@click.pass_context
def doctor(ctx: click.Context, queries: int) -> None:
    """Run the retriever twice: is it deterministic, and does it match the snapshot?"""
    from ragpin.workflows import doctor as workflow

    findings = list(workflow.doctor(workspace(), queries))
    for finding in findings:
        show_blocks([finding])
    ctx.exit(1 if any(finding.tone == "bad" for finding in findings) else 0)
