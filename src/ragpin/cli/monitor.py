"""Commands that watch quality over time."""

from pathlib import Path

import click

from ragpin.cli.shell import (
    FILE,
    json_option,
    project,
    runner,
    say,
    set_option,
    show_blocks,
    show_json,
    show_result,
)


@click.command()
@click.argument("logs", metavar="LOG…", type=FILE, nargs=-1)
@set_option
@click.option("--example", is_flag=True, help="Try it on a made-up log, apart from your records.")
@click.option("--seed", type=int, default=0, help="For the made-up log.")
@json_option
def monitor(
    logs: tuple[Path, ...], changes: dict[str, object], example: bool, seed: int, as_json: bool
) -> None:
    """Sample production logs, score the sample, and keep a record for each day."""
    from ragpin.commands import monitor as command
    from ragpin.commands.dashboard import coverage as uncovered
    from ragpin.commands.dashboard import dashboard as write_page
    from ragpin.commands.drift import drift as judge_days
    from ragpin.project.monitoring import Watch
    from ragpin.report.monitoring import coverage_blocks, drift_blocks, monitored_blocks

    if bool(logs) == example:
        raise click.UsageError("Give either log files, or --example.")
    here = runner()
    if example:
        done, watch = command.monitor_example(here, seed)
    else:
        watch = Watch.of(here.project)
        done = command.monitor(here, logs, here.project.with_params(changes).params.monitor, watch)
    coverage = uncovered(here, watch)
    if as_json:
        show_json({"log": done, "coverage": coverage})
        return
    alert = drift_blocks(judge_days(watch.production, watch)[0]) if example else ()
    show_blocks([*monitored_blocks(done), *alert, *coverage_blocks(coverage)])
    say(f"\nSee it all in {write_page(here, watch, None)}" if example else "\nNext: ragpin drift")


@click.command()
@set_option
@click.option(
    "--workflow", "template", is_flag=True, help="Print a GitHub workflow that runs it daily."
)
def probe(changes: dict[str, object], template: bool) -> None:
    """Run the eval set against the live retriever, and record the day."""
    from ragpin.commands import probe as command

    here = runner()
    if template:
        click.echo(command.schedule(here.project), nl=False)
        return
    day = command.probe(here.with_params(changes))
    say(f"{day.date}: " + ", ".join(f"{name} {value:.4f}" for name, value in day.measures.items()))


@click.command()
@click.argument("path", metavar="[FILE]", type=FILE, required=False)
@click.option("--reset", is_flag=True, help="Start a new reference period at the latest day.")
@click.option("--reason", default="", help="Why it is reset.")
@json_option
@click.pass_context
def drift(ctx: click.Context, path: Path | None, reset: bool, reason: str, as_json: bool) -> None:
    """Exit 1 if the latest day that can be judged shows a sudden drop or a slow decay.

    Exit 2 if three days in a row cannot be judged, although earlier ones could.
    """
    from ragpin.commands import drift as command
    from ragpin.project.layout import Project
    from ragpin.project.monitoring import Watch
    from ragpin.report.monitoring import drift_blocks

    here = Project.nearest()
    watch = Watch.of(here) if here else None
    paths = [path] if path else Watch.of(project()).files()
    if reset:
        for file in paths:
            say(f"{file}: a new reference period starts on {command.reset(file, reason)}.")
        return
    found = [command.drift(file, watch)[0] for file in paths]
    alerts = [alert for series in found for alert in series.alerts]
    blocks = (block for series in found for block in drift_blocks(series))
    show_result({"alert": bool(alerts), "alerts": alerts, "series": found}, blocks, as_json)
    if alerts:
        ctx.exit(1)
    if any(series.stalled_since for series in found):
        ctx.exit(2)


@click.command()
@click.argument("revision", metavar="[REV]", default="HEAD")
@click.option(
    "-n", "--most", type=click.IntRange(1), default=30, show_default=True, help="How many commits."
)
@click.option("-m", "--measure", "measures", multiple=True, help="The gated ones by default.")
@json_option
def history(revision: str, most: int, measures: tuple[str, ...], as_json: bool) -> None:
    """Show the measures along the branch's commits, with migrations and baselines."""
    from ragpin.commands import history as command
    from ragpin.report.monitoring import history_blocks

    here = project()
    commits = command.history(here, revision, most)
    if as_json:
        show_json(commits)
    else:
        show_blocks(history_blocks(commits, measures or here.params.gate.measures))


@click.command()
@click.argument(
    "target", metavar="[OUT]", required=False, type=click.Path(path_type=Path, dir_okay=False)
)
def dashboard(target: Path | None) -> None:
    """Write daily values, alerts, coverage and commits to one HTML page."""
    from ragpin.commands import dashboard as command
    from ragpin.project.monitoring import Watch

    here = runner()
    say(str(command.dashboard(here, Watch.of(here.project), target)))
