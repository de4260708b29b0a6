"""A gate's report as a page."""

from collections import Counter
from typing import NamedTuple

from ragpin.gate.changes import Change
from ragpin.report import gate_blocks
from ragpin.report.decisions import decision_blocks
from ragpin.report.gate import GateReport
from ragpin.report.html import page
from ragpin.report.queries import QueryView, answer_lines, ranks_of

MOST_BARS = 12
OTHER_CAUSE = "ranked lower, still in the context"


class Bar(NamedTuple):
    """A bar places a change and its interval, in percentages of the chart's width."""

    change: Change
    low: float
    centre: float
    high: float


def gate_page(report: GateReport) -> str:
    bars, zero, limit = _bars(report)
    decisions = decision_blocks(report.decisions, len(report.decisions))
    return page(
        "gate.html",
        report=report,
        verdict=[*gate_blocks.verdict_blocks(report), *decisions],
        tables=list(gate_blocks.table_blocks(report)),
        changes=list(gate_blocks.change_blocks(report)),
        bars=bars,
        zero=zero,
        limit=limit,
        causes=Counter(cause for view in report.queries for cause in _causes(view)).most_common(),
        tags=sorted({tag for view in report.queries for tag in view.tags}),
        causes_of=_causes,
        fallen=gate_blocks.fallen_measures,
        ranks_of=ranks_of,
        answer_lines=answer_lines,
    )


def _causes(view: QueryView) -> list[str]:
    causes = list(dict.fromkeys(expected.cause for expected in view.evidence if expected.cause))
    return causes or [view.answer_cause or OTHER_CAUSE]


def _bars(report: GateReport) -> tuple[list[Bar], float, float]:
    """Return the gated measures against the first reference, and where 0 and the limit are."""
    limit, changes = -(report.max_drop or 0), []
    if report.comparisons:
        view = report.comparisons[0]
        changes = view.changes + [change for change in view.slices if change.status == "failed"]
    gated = [change for change in changes if change.measure in report.gated and change.before]
    spans = []
    for change in gated[:MOST_BARS]:
        low, high = change.interval or (change.after - change.before, change.after - change.before)
        spans.append((change, low / change.before, high / change.before))
    lowest = min([limit, -0.01, *(low for _, low, _ in spans)]) * 1.15
    highest = max([-limit, 0.01, *(high for *_, high in spans)]) * 1.15

    def x(value: float) -> float:
        return round(100 * (value - lowest) / (highest - lowest), 2)

    bars = [Bar(change, x(low), x(change.relative or 0), x(high)) for change, low, high in spans]
    return bars, x(0), x(limit)
