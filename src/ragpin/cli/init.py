"""Commands that set a project up."""

import os
from pathlib import Path

import click

from ragpin.cli.shell import project, quick_start, runner, say, set_option, show_blocks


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
    from ragpin.commands import init as command
    from ragpin.report.init import created_blocks

    options = command.Options(changes, ci, not no_run)
    if corpus and not example:
        created = command.init(folder, corpus, evalset, options)
    elif example and not (corpus or evalset):
        created = command.init_example(folder, options)
    else:
        raise click.UsageError("Give either --corpus PATH [--evalset FILE], or --example.")
    show_blocks(created_blocks(created))


@click.command()
@click.argument("name")
def stage(name: str) -> None:
    """Run one stage of the pipeline. DVC calls this."""
    from ragpin.commands.stage import run_stage

    quick_start(with_arrow=name not in ("code", "snapshot", "synth", "judge"))
    run_stage(runner(), name)


@click.command()
@click.option(
    "--ci",
    "forges",
    type=click.Choice(["github", "gitlab"]),
    multiple=True,
    help="Also write this CI job.",
)
@click.option("--check", is_flag=True, help="Change nothing; exit 1 if a file is out of date.")
@click.pass_context
def sync(ctx: click.Context, forges: tuple[str, ...], check: bool) -> None:
    """Write dvc.yaml, the CI jobs and the pins to fit the params and this ragpin."""
    from ragpin.commands import sync as command

    done = command.sync(project(), forges, check)
    names = ", ".join(os.path.relpath(path) for path in done.contents)
    if check and names:
        say(f"Out of date: {names}. Next: ragpin sync")
    else:
        say(f"Updated {names}. Next: dvc repro" if names else "Nothing needed to be written.")
    for note in done.notes:
        say(note)
    ctx.exit(1 if done.edited or (check and names) else 0)


@click.command()
@click.option(
    "--queries", type=click.IntRange(1), default=20, show_default=True, help="How many to try."
)
@click.pass_context
def doctor(ctx: click.Context, queries: int) -> None:
    """Run the retriever twice: is it deterministic, and does it match the snapshot?"""
    from ragpin.commands import doctor as command

    findings = list(command.doctor(runner(), queries))
    for finding in findings:
        show_blocks([finding])
    ctx.exit(1 if any(finding.tone == "bad" for finding in findings) else 0)
