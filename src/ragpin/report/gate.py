"""What a gate's report says, whatever its form."""

from collections.abc import Iterable

import msgspec

from ragpin.gate.changes import EVAL_SET, GENERATED, Change
from ragpin.gate.comparison import Comparison, of_kind
from ragpin.gate.pairing import Pair, columns
from ragpin.gate.verdict import EXIT_CODES, Floor, Outcome, Verdict
from ragpin.measures.results import Results, means
from ragpin.measures.statistics import sensitivity
from ragpin.report.decisions import DecisionView
from ragpin.report.queries import QueryView, Texts, answer_cause

MOST_QUERIES = 200


class Power(msgspec.Struct):
    """This says how small a drop the queries can tell from noise."""

    measure: str
    queries: int
    smallest_drop: float
    queries_needed: int


class ComparisonView(msgspec.Struct):
    reference: str
    binding: bool
    changes: list[Change]
    slices: list[Change]
    all_before: dict[str, float]
    all_after: dict[str, float]
    """These are means over all queries, paired or not, as `dvc metrics diff` has them."""
    added: list[str]
    removed: list[str]
    relabelled: list[str]


class GateReport(msgspec.Struct, kw_only=True):
    version: int = 1
    verdict: Outcome
    exit_code: int
    part: str | None = None
    reason: str | None = None
    obstacles: list[str] = []
    decisions: list[DecisionView] = []
    failures: list[str] = []
    warnings: list[str] = []
    notes: list[str] = []
    max_drop: float | None = None
    gated: list[str] = []
    comparisons: list[ComparisonView] = []
    floors: list[Floor] = []
    power: Power | None = None
    bad_answers: dict[str, list[str]] = {}
    """These are the IDs of queries with a bad answer, by its cause."""
    changed: list[str] = []
    queries_title: str = ""
    queries_total: int = 0
    queries: list[QueryView] = []


def cannot_judge(obstacle: str) -> GateReport:
    return GateReport(verdict="cannot judge", exit_code=2, obstacles=[obstacle])


def gate_report(verdict: Verdict, current: Results, texts: Texts, changed: list[str]) -> GateReport:
    """Describe a verdict, with the queries that fell or else those that miss a broken floor."""
    failing = (comparison for comparison in verdict.binding if comparison.failures)
    leading = next(failing, verdict.shown[0])
    title, worst = f"Queries that fell against {leading.name}", _fallen(leading)
    views = [texts.view(new, old) for old, new in worst[:MOST_QUERIES]]
    total = len(worst)
    broken = [floor.measure for floor in verdict.floors if floor.broken]
    if not worst and broken:
        labelled = of_kind(current, generated=False)
        low = [query for query in labelled if query.measures.get(broken[0], 1) < 1]
        low.sort(key=lambda query: query.measures[broken[0]])
        title, total = f"Queries that miss on {broken[0]}", len(low)
        views = [texts.view(query) for query in low[:MOST_QUERIES]]
    return GateReport(
        verdict=verdict.outcome,
        exit_code=EXIT_CODES[verdict.outcome],
        reason=verdict.reason,
        obstacles=verdict.obstacles,
        failures=verdict.failures,
        warnings=verdict.warnings,
        notes=verdict.notes,
        max_drop=verdict.rules.max_drop,
        gated=list(verdict.rules.measures),
        comparisons=[_comparison(comparison, current, verdict) for comparison in verdict.shown],
        floors=verdict.floors,
        power=_power(leading, verdict.rules.max_drop),
        bad_answers=_bad_answers(current),
        changed=changed,
        queries_title=title,
        queries_total=total,
        queries=views,
    )


def _bad_answers(current: Results) -> dict[str, list[str]]:
    by_cause: dict[str, list[str]] = {}
    for query in of_kind(current, generated=False):
        if cause := answer_cause(query):
            by_cause.setdefault(cause, []).append(query.id)
    return dict(sorted(by_cause.items()))


def _comparison(comparison: Comparison, current: Results, verdict: Verdict) -> ComparisonView:
    pairing = comparison.labelled
    return ComparisonView(
        comparison.name,
        any(comparison is binding for binding in verdict.binding),
        comparison.changes,
        comparison.slices,
        means(of_kind(comparison.reference, generated=False)),
        means(of_kind(current, generated=False)),
        [query.id for query in pairing.added],
        [query.id for query in pairing.removed],
        [query.id for query in pairing.relabelled + pairing.reworded],
    )


def _fallen(comparison: Comparison) -> list[Pair]:
    """Return the pairs that fell: those of a failed scope first, the eval set's, then by loss."""
    failed = {change.scope for change in comparison.failures}
    failed_measures = sorted({change.measure for change in comparison.failures})

    def loss(pair: Pair, measures: Iterable[str] = comparison.gated) -> float:
        old, new = (query.measures for query in pair)
        shared = (name for name in measures if name in old and name in new)
        return sum(max(old[name] - new[name], 0) for name in shared)

    def order(pair: Pair) -> tuple[bool, bool, float, float]:
        old, new = pair
        scopes = [GENERATED if new.generated else EVAL_SET, *(f"tag {tag}" for tag in old.tags)]
        return failed.isdisjoint(scopes), new.generated, -loss(pair, failed_measures), -loss(pair)

    return sorted(filter(loss, comparison.labelled.pairs + comparison.generated.pairs), key=order)


def _power(comparison: Comparison, max_drop: float) -> Power | None:
    pairs = comparison.labelled.pairs or comparison.generated.pairs
    for measure in sorted(comparison.gated, key=lambda name: name != "context.recall"):
        before, after = columns(pairs, measure)
        if before and (found := sensitivity(before, after, max_drop)):
            return Power(measure, len(before), *found)
    return None
