"""Results on their own, with nothing to compare them with."""

from collections.abc import Iterator

from ragpin.gate.comparison import of_kind
from ragpin.measures.results import Results, means
from ragpin.report.blocks import Block, Table
from ragpin.report.queries import number


def summary_blocks(results: Results) -> Iterator[Block]:
    groups = {"eval set": of_kind(results, False), "generated": of_kind(results, True)}
    columns = {f"{name} ({len(group):,})": means(group) for name, group in groups.items() if group}
    yield Table(
        ["measure", *columns],
        [
            [name, *(number(column[name]) if name in column else "" for column in columns.values())]
            for name in means(results.queries)
        ],
    )
