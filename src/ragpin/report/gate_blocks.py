"""A gate's report as blocks: the verdict, the tables, what changed, and the queries."""

from collections.abc import Iterator

from ragpin.gate.changes import Change, Status
from ragpin.gate.verdict import Outcome
from ragpin.report.blocks import Block, Bullets, Heading, Paragraph, Table, Tone
from ragpin.report.decisions import decision_blocks
from ragpin.report.gate import ComparisonView, GateReport
from ragpin.report.queries import QueryView, answer_lines, evidence_line, number
from ragpin.text.wording import excerpt, queries, some

TITLES: dict[Outcome, tuple[str, Tone]] = {
    "pass": ("PASS", "good"),
    "regression": ("FAIL: a regression", "bad"),
    "cannot judge": ("CANNOT JUDGE", "warning"),
}
TONES: dict[Status, Tone] = {"failed": "bad", "warning": "warning"}
MOST_SENTENCES = 8
MOST_SLICES = 12
MOST_EVIDENCE = 3


def gate_blocks(report: GateReport, most_queries: int) -> Iterator[Block]:
    yield from verdict_blocks(report)
    yield from decision_blocks(report.decisions, most_queries)
    yield from table_blocks(report)
    yield from change_blocks(report)
    if shown := report.queries[:most_queries]:
        yield Heading(f"{report.queries_title} ({len(shown)} of {report.queries_total:,})")
        for view in shown:
            yield from _query(view, report.gated)


def verdict_blocks(report: GateReport) -> Iterator[Block]:
    title, tone = TITLES[report.verdict]
    title += f" ({report.part})" if report.part else ""
    if report.reason:
        title += f", with a new baseline: {excerpt(report.reason, 2000)}"
    yield Heading(title, 1, tone)
    warnings = [f"Warning: {warning}" for warning in report.warnings]
    sentences = report.obstacles + report.failures + warnings
    if len(sentences) > MOST_SENTENCES:
        sentences[MOST_SENTENCES - 1 :] = [f"And {len(sentences) - MOST_SENTENCES + 1} more."]
    if sentences:
        yield Bullets(sentences)


def table_blocks(report: GateReport) -> Iterator[Block]:
    for position, comparison in enumerate(report.comparisons):
        first = report.comparisons[0]
        same = (comparison.changes, comparison.slices) == (first.changes, first.slices)
        binding = "" if comparison.binding else " (for information)"
        yield Heading(f"Against {comparison.reference}{binding}")
        if same and position > 0:
            yield Paragraph(f"The same as against {first.reference}.")
        else:
            yield from _comparison(comparison)
    if report.floors:
        yield Heading("Floors")
        yield Table(
            ["measure", "floor", "now"],
            [[floor.measure, number(floor.floor), number(floor.value)] for floor in report.floors],
            tones=["bad" if floor.broken else None for floor in report.floors],
        )
    if report.bad_answers:
        yield Heading("Bad answers")
        causes = report.bad_answers.items()
        yield Bullets([f"{cause} ({len(ids):,}): {some(ids, 10)}" for cause, ids in causes])
    if power := report.power:
        yield Paragraph(
            f"These {queries(power.queries)} can tell a drop of {power.smallest_drop:.1%} in "
            f"{power.measure} from noise; one of {report.max_drop:.1%} takes about "
            f"{power.queries_needed:,}."
        )


def change_blocks(report: GateReport) -> Iterator[Block]:
    for title, lines in (("What changed", report.changed), ("Notes", report.notes)):
        if lines:
            yield Heading(title)
            yield Bullets(lines)


def _comparison(view: ComparisonView) -> Iterator[Block]:
    flagged = [change for change in view.slices if change.status != "ok"]
    flagged.sort(key=lambda change: change.status)  # "failed" comes before "warning"
    if changes := view.changes + flagged[:MOST_SLICES]:
        yield Table(
            ["measure", "status", "queries", "before", "after", "change", "95% interval", "p"],
            [_row(change) for change in changes],
            text_columns=2,
            tones=[TONES.get(change.status) if view.binding else None for change in changes],
        )
    apart = {"Added": view.added, "Removed": view.removed, "Relabelled": view.relabelled}
    if listed := [f"{how} ({len(ids):,}): {some(ids, 30)}" for how, ids in apart.items() if ids]:
        yield Paragraph("These queries are not paired, and are left out of the table above:")
        yield Bullets(listed)
        yield Paragraph("Over all queries, as dvc metrics diff has it:")
        yield Table(
            ["measure", "before", "after"],
            [
                [name, number(view.all_before[name]), number(after)]
                for name, after in view.all_after.items()
                if name in view.all_before
            ],
        )


def _row(change: Change) -> list[str]:
    numbers = f"{change.queries:,}", number(change.before), number(change.after)
    return [change.name, change.status, *numbers, *change_cells(change)]


def change_cells(change: Change) -> list[str]:
    """Return the relative change, its interval, and its p-value."""
    interval = ""
    if change.interval and change.before:
        interval = " to ".join(f"{bound / change.before:+.1%}" for bound in change.interval)
    relative = "" if change.relative is None else f"{change.relative:+.1%}"
    if change.p is None:
        return [relative, interval, ""]
    return [relative, interval, "<0.001" if change.p < 0.001 else f"{change.p:.3f}"]


def fallen_measures(view: QueryView, gated: list[str]) -> list[str]:
    """Describe each gated measure that fell for this query."""
    before = view.before or {}
    return [
        f"{name} {before[name]:.2f} → {view.after[name]:.2f}"
        for name in gated
        if name in before and name in view.after and view.after[name] < before[name]
    ]


def _query(view: QueryView, gated: list[str]) -> Iterator[Block]:
    yield Heading(f"{view.id}: {excerpt(view.query, 160)}" if view.query else view.id, 3)
    evidence = sorted(view.evidence, key=lambda expected: expected.cause is None)[:MOST_EVIDENCE]
    lines = [
        ", ".join(fallen_measures(view, gated)),
        *(evidence_line(expected, view.before is not None) for expected in evidence),
        f"Got {some(hit.place for hit in view.hits) or 'nothing'}",
        *(answer_lines(view) if view.answer_cause or view.reasons else []),
    ]
    yield Bullets([line for line in lines if line])
