"""What `ragpin eval` prints."""

from collections.abc import Iterator

import msgspec

from ragpin.gate.changes import Change
from ragpin.report.blocks import Block, Paragraph, Table
from ragpin.report.gate_blocks import change_cells
from ragpin.text import wording


class Scores(msgspec.Struct):
    measures: dict[str, float]
    queries: int
    missing: int
    comparison: list[Change] | None
    failures: list[str]
    per_query: dict[str, dict[str, float]] | None


def evaluation_blocks(scores: Scores) -> Iterator[Block]:
    if scores.per_query:
        rows = [[name, *map(_decimals, row.values())] for name, row in scores.per_query.items()]
        yield Table(["query", *scores.measures], rows)
    if scores.comparison:
        rows = [
            [change.measure, *map(_decimals, (change.before, change.after)), *change_cells(change)]
            for change in scores.comparison
        ]
        yield Table(["measure", "first", "second", "change", "95% interval", "p"], rows)
    else:
        rows = [[name, _decimals(mean)] for name, mean in scores.measures.items()]
        yield Table(["measure", "mean"], rows)
    missing = f"; {scores.missing:,} without hits, which score 0" if scores.missing else ""
    yield Paragraph(f"{wording.queries(scores.queries)}{missing}.")
    yield from (Paragraph(f"{failure}.", "bad") for failure in scores.failures)


def _decimals(value: float) -> str:
    return f"{value:.4f}"
