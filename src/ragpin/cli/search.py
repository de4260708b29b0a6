"""Commands that only look."""

import click

from ragpin.cli.shell import floors_option, json_option, quick_start, runner, show_result


@click.command()
@click.argument("query")
@click.option(
    "--k", type=click.IntRange(1, 100_000), default=5, show_default=True, help="How many hits."
)
@json_option
def search(query: str, k: int, as_json: bool) -> None:
    """Ask the configured retriever a question."""
    from ragpin.commands import search as command
    from ragpin.report.queries import search_blocks

    hits = command.search(runner(), query, k)
    show_result(hits, search_blocks(hits), as_json)


@click.command()
@click.argument("query_id")
@json_option
def show(query_id: str, as_json: bool) -> None:
    """Show a query's hits beside its evidence, and why it missed."""
    from ragpin.commands import search as command
    from ragpin.report.queries import query_blocks

    view = command.show(runner(), query_id)
    show_result(view, query_blocks(view), as_json)


@click.command()
@click.argument("grid", metavar="KEY=A,B,…", nargs=-1)
@click.option("-S", "--set", "more", multiple=True, hidden=True)
@click.option("-m", "--measure", help="What to rank by; context.recall by default.")
@floors_option
@json_option
def sweep(
    grid: tuple[str, ...],
    more: tuple[str, ...],
    measure: str | None,
    floors: dict[str, float],
    as_json: bool,
) -> None:
    """Rank a grid of params, such as chunk.size=400,800 index.b=0.4,0.75."""
    from ragpin.commands import sweep as command
    from ragpin.formats.files import write
    from ragpin.report.sweep import sweep_blocks, sweep_page

    axes = [axis.partition("=") for axis in (*grid, *more)]
    if not axes or not all(values for *_, values in axes):
        raise click.UsageError("Give each param with its values, as in chunk.size=400,800.")
    quick_start()
    here = runner()
    ranked = command.sweep(here, {key: values for key, _, values in axes}, measure, floors)
    plot = here.project.scratch() / "sweep.html"
    write(plot, sweep_page(ranked))
    show_result(ranked, sweep_blocks(ranked), as_json)
    click.echo(f"\nThe plot is in {plot}", err=True)
