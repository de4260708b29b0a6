import random

import pytest
from scipy import stats

from ragpin.gate.pin import pin
from ragpin.gate.rules import Rules
from ragpin.gate.verdict import Reference, decide
from ragpin.measures.results import QueryResult, Results
from ragpin.measures.statistics import holm, paired_t, sensitivity

MEASURE = "chunk.recall@5"


def results(values, generated=(), size=800, tags=lambda n: []):
    queries = [QueryResult(f"q{n}", "", {MEASURE: it}, tags(n)) for n, it in enumerate(values)]
    queries += [
        QueryResult(f"s{n}", "", {MEASURE: it}, generated=True) for n, it in enumerate(generated)
    ]
    return Results({"chunk": {"size": size}, "context": {}}, queries=queries)


def verdict(before, after, **rules):
    rules = Rules((MEASURE,), **rules)
    return decide(after, rules, pin(before, rules, "why", None), Reference("main", before, False))


def lose(number, of):
    return [0.0] * number + [1.0] * (of - number)


@pytest.mark.parametrize("seed", range(5))
def test_the_paired_test_is_scipys(seed):
    chance = random.Random(seed)
    before, after = ([chance.random() for _ in range(30)] for _ in range(2))
    expected = stats.ttest_rel(after, before)
    assert paired_t(before, after) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue)
    )


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_smallest_drop_is_detected_about_four_times_in_five():
    chance, before = random.Random(0), [1.0] * 300
    drop = sensitivity(before, before, 0.05).smallest_drop
    draws = ([float(chance.random() > drop) for _ in before] for _ in range(400))
    assert 0.75 < sum(paired_t(before, after).p < 0.05 for after in draws) / 400 < 0.97


def test_exactly_the_limit_passes_with_a_warning():
    found = verdict(results(lose(0, 100)), results(lose(5, 100)))
    assert found.outcome == "pass"
    assert "more than noise" in found.warnings[0]
    assert verdict(results(lose(0, 100)), results(lose(6, 100))).outcome == "regression"


def test_a_failure_within_noise_says_so():
    assert "within noise" in verdict(results(lose(0, 10)), results(lose(1, 10))).failures[0]


@pytest.mark.parametrize(
    ("size", "lost", "outcome"), [(20, 10, "regression"), (19, 10, "pass"), (20, 2, "pass")]
)
def test_a_slice_fails_when_large_enough_and_significant(size, lost, outcome):
    before = results(lose(0, 400), tags=lambda n: ["a"] * (n < size))
    assert verdict(before, results(lose(lost, 400))).outcome == outcome


@pytest.mark.parametrize(("size", "outcome"), [(49, "regression"), (50, "pass")])
def test_generated_queries_stand_in_for_a_small_eval_set(size, outcome):
    before, after = (results(lose(0, size), lose(lost, 30)) for lost in (0, 2))
    assert verdict(before, after).outcome == outcome


def test_losing_many_generated_queries_needs_accept():
    before, after = (results(lose(0, 60), lose(0, size)) for size in (100, 79))
    assert "21 of the 100" in verdict(before, after).obstacles[0]
    assert "20 of the 100" in verdict(before, results(lose(0, 60), lose(0, 80))).warnings[0]


def test_chunk_measures_are_neither_gated_nor_floored_across_chunkers():
    found = verdict(results(lose(0, 60)), results(lose(30, 60), size=400), floors={MEASURE: 0.9})
    assert found.failures == []
    assert found.outcome == "cannot judge"  # nothing else is gated here
