"""Results on their own, with nothing to compare them with."""

from collections.abc import Iterator

from ragpin.gate.comparison import of_kind
from ragpin.measures.results import Results, means
from ragpin.report.blocks import Block, Table
from ragpin.report.queries import number


def summary_blocks(results: Results) -> Iterator[Block]:
    labelled, generated = of_kind(results, generated=False), of_kind(results, generated=True)
    groups = {"eval set": labelled, "generated": generated}
    columns = {f"{name} ({len(group):,})": means(group) for name, group in groups.items() if group}
    rows = [
        [name, *(number(column.get(name)) for column in columns.values())]
        for name in means(results.queries)
    ]
    yield Table(["measure", *columns], rows)
