"""Comparing the results with one reference, over the queries that both have (`pairing`).

The main rule is for the eval set as a whole. A gated measure fails when its mean falls by more than
`max_drop` of the reference's, significant or not, since a small set can seldom prove a real drop.

A *slice* is the queries of one tag, or the generated queries. Among many slices one falls by
chance, so a slice fails only if its drop is past the limit and also significant, after Holm's
correction for their number. While the eval set is small, the generated queries are no slice, and
get the main rule too.

Under both rules, a significant drop within the limit is a warning.
"""

from dataclasses import dataclass

from ragpin.gate.changes import EVAL_SET, GENERATED, Change, change_in
from ragpin.gate.pairing import Pair, Pairing, by_tag
from ragpin.gate.rules import Rules
from ragpin.measures.results import QueryResult, Results, means
from ragpin.measures.statistics import holm

SMALLEST_SLICE = 20
"""A slice with fewer queries is not judged: in one of 10, a single miss is a drop of 10%."""
SMALL_EVAL_SET = 50
"""An eval set with fewer paired and scored queries misses too much to be the only main check."""


@dataclass
class Comparison:
    name: str
    reference: Results
    labelled: Pairing
    generated: Pairing
    gated: list[str]
    changes: list[Change]
    """These have every measure, and the gated ones are judged by the main rule."""
    slices: list[Change]
    failures_with_losses: list[Change]
    """These would fail if the eval set's removed and relabelled queries counted as 0."""

    @property
    def failures(self) -> list[Change]:
        return [change for change in self.changes + self.slices if change.status == "failed"]


def compare(name: str, reference: Results, current: Results, rules: Rules) -> Comparison:
    labelled = Pairing.of(of_kind(reference, generated=False), of_kind(current, generated=False))
    generated = Pairing.of(of_kind(reference, generated=True), of_kind(current, generated=True))
    gated = [measure for measure in rules.measures if comparable(measure, reference, current)]
    shown = list(dict.fromkeys([*rules.measures, *means(current.queries)]))
    small = sum(bool(new.measures) for _, new in labelled.pairs) < SMALL_EVAL_SET

    def judge(pairs: list[Pair]) -> tuple[list[Change], list[Change]]:
        main = _changes(shown, {EVAL_SET: pairs})
        scopes = {f"tag {tag}": members for tag, members in by_tag(pairs).items()}
        if small:
            main += _changes(shown, {GENERATED: generated.pairs})
        else:
            scopes[GENERATED] = generated.pairs
        for change in main:
            if change.measure in gated:
                change.apply_rule(rules.max_drop)
        return main, _judge_slices(_changes(gated, scopes), rules)

    failed = []
    if labelled.lost:
        main, slices = judge(labelled.with_losses_as_zero())
        of_eval_set = (change for change in main + slices if change.scope != GENERATED)
        failed = [change for change in of_eval_set if change.status == "failed"]
    return Comparison(name, reference, labelled, generated, gated, *judge(labelled.pairs), failed)


def comparable(measure: str, reference: Results, current: Results) -> bool:
    """Rule out chunk measures across a change of chunker, since they reward big chunks."""
    return not measure.startswith("chunk.") or same_chunker(reference, current)


def same_chunker(one: Results, other: Results) -> bool:
    return all(one.inputs.get(name) == other.inputs.get(name) for name in ("chunk", "recuts"))


def of_kind(results: Results, generated: bool) -> list[QueryResult]:
    """Return either the generated queries or those of the eval set."""
    return [query for query in results.queries if query.generated == generated]


def _changes(measures: list[str], scopes: dict[str, list[Pair]]) -> list[Change]:
    found = (change_in(name, scope, pairs) for scope, pairs in scopes.items() for name in measures)
    return [change for change in found if change]


def _judge_slices(changes: list[Change], rules: Rules) -> list[Change]:
    tested = [change for change in changes if change.queries >= SMALLEST_SLICE]
    for change, p in zip(tested, holm([change.p or 0.0 for change in tested]), strict=True):
        change.p = p
        change.apply_rule(rules.max_drop, needs_significance=True)
    return tested
