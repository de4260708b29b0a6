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
    """A change and its interval, as percentages of the chart's width."""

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
        causes=Counter(it for view in report.queries for it in _causes(view)).most_common(),
        tags=sorted({tag for view in report.queries for tag in view.tags}),
        causes_of=_causes,
        fallen=gate_blocks.fallen_measures,
        ranks_of=ranks_of,
        answer_lines=answer_lines,
        name_of=gate_blocks.change_name,
    )


def _causes(view: QueryView) -> list[str]:
    causes = list(dict.fromkeys(it.cause for it in view.evidence if it.cause))
    return causes or [view.answer_cause or OTHER_CAUSE]


def _bars(report: GateReport) -> tuple[list[Bar], float, float]:
    """The gated measures against the first reference, and where 0 and the limit are."""
    view, limit = next(iter(report.comparisons), None), -(report.max_drop or 0)
    changes = view.changes + [it for it in view.slices if it.status == "failed"] if view else []
    spans = []
    for it in [it for it in changes if it.measure in report.gated and it.before][:MOST_BARS]:
        low, high = it.interval or (it.after - it.before, it.after - it.before)
        spans.append((it, low / it.before, high / it.before))
    lowest = min([limit, -0.01, *(low for _, low, _ in spans)]) * 1.15
    highest = max([-limit, 0.01, *(high for *_, high in spans)]) * 1.15

    def x(value: float) -> float:
        return round(100 * (value - lowest) / (highest - lowest), 2)

    return (
        [Bar(it, x(low), x(it.relative or 0), x(high)) for it, low, high in spans],
        x(0),
        x(limit),
    )
