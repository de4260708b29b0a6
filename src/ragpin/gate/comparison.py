"""The results against one reference."""

from dataclasses import dataclass

from ragpin.gate.changes import Change, change_in
from ragpin.gate.pairing import Pair, Pairing, by_tag
from ragpin.gate.rules import Rules
from ragpin.measures.results import QueryResult, Results, means
from ragpin.measures.statistics import holm

EVAL_SET = "eval set"
GENERATED = "generated"

SMALLEST_SLICE = 20
# Below this, the eval set needs the generated queries beside it.
SMALL_EVAL_SET = 50


@dataclass
class Comparison:
    name: str
    reference: Results
    labelled: Pairing
    generated: Pairing
    gated: list[str]
    changes: list[Change]
    """Judged by the main rule."""
    slices: list[Change]
    with_losses: list[Change]
    """The failures when removed and relabelled queries count as 0."""

    @property
    def failures(self) -> list[Change]:
        return [change for change in self.changes + self.slices if change.status == "failed"]


def compare(name: str, reference: Results, current: Results, rules: Rules) -> Comparison:
    labelled, generated = (
        Pairing.of(of_kind(reference, generated), of_kind(current, generated))
        for generated in (False, True)
    )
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

    with_losses = []
    if labelled.removed or labelled.relabelled or labelled.reworded:
        main, slices = judge(labelled.with_losses_as_zero())
        with_losses = [
            it for it in main + slices if it.status == "failed" and it.scope != GENERATED
        ]
    return Comparison(
        name, reference, labelled, generated, gated, *judge(labelled.pairs), with_losses
    )


def comparable(measure: str, reference: Results, current: Results) -> bool:
    """Chunk measures reward big chunks, so they say nothing across a change of chunker."""
    return not measure.startswith("chunk.") or same_chunker(reference, current)


def same_chunker(one: Results, other: Results) -> bool:
    return all(one.inputs.get(it) == other.inputs.get(it) for it in ("chunk", "recuts"))


def of_kind(results: Results, generated: bool) -> list[QueryResult]:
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
