"""Commands that only look."""

import click

from ragpin.cli.shell import json_option, show_blocks, show_json, workspace


@click.command()
@click.argument("query")
@click.option(
    "--k", type=click.IntRange(1, 100_000), default=5, show_default=True, help="How many hits."
)
@json_option
def search(query: str, k: int, as_json: bool) -> None:
    """Ask the configured retriever a question."""
    from ragpin.report.queries import search_blocks
    from ragpin.workflows import look

    hits = look.search(workspace(), query, k)
    show_json(hits) if as_json else show_blocks(search_blocks(hits))


@click.command()
@click.argument("query_id")
@json_option
def show(query_id: str, as_json: bool) -> None:
    """Show a query's hits beside its evidence, and why it missed."""
    from ragpin.report.queries import query_blocks
    from ragpin.workflows import look

    view = look.show(workspace(), query_id)
    show_json(view) if as_json else show_blocks(query_blocks(view))
