"""The scorer against pytrec_eval and plain loops, on seeded random runs."""

import math
import random

import pyarrow as pa
import pytest
import pytrec_eval

from ragpin.corpus.chunks import ChunkMap, chunk_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.errors import UserError
from ragpin.measures.diagnosis import query_results
from ragpin.measures.names import RANK_MEASURES, Measure
from ragpin.measures.scorer import Scorer
from ragpin.measures.settings import ContextSettings
from ragpin.measures.truth import Evidence, Truth
from ragpin.retrieval.runs import SCHEMA

CUTS = (1, 3, 10, 1000, None)
DOCS = {f"d{n}": "x" * 100 for n in range(6)}


def table(rows):
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, r, strict=False)) for r in rows], SCHEMA)


def random_case(seed):
    chance = random.Random(seed)
    size = chance.choice([15, 30, 100])
    chunks = ChunkMap(chunk_corpus(DOCS, ChunkSettings("fixed", size, chance.choice([0, 10]))))
    truths, hits = [], {}
    for number in range(20):
        evidence, docs = [], {}
        for _ in range(chance.randint(1, 4)):
            doc, start = chance.choice(list(DOCS)), chance.randrange(95)
            end, grade = chance.randint(start + 1, 100), chance.randint(0, 3)
            passage = Evidence(doc, start, end, grade, chunks.relevant(doc, start, end))
            evidence += [passage] * chance.randint(1, 2)
            docs[doc] = max(grade, docs.get(doc, 0))
        truths.append(Truth(f"q{number}", "", docs, evidence))
        hits[f"q{number}"] = chance.choices(range(len(chunks.ids)), k=chance.choice([0, 2, 9, 40]))
    run = table((name, *chunks.place(row), row) for name, rows in hits.items() for row in rows)
    return chunks, truths, hits, Scorer(truths, run)


def reference(name, k, qrels, ranking):
    ranking = list(dict.fromkeys(ranking))
    if not ranking:
        return 0
    if name == "judged":
        return sum(item in qrels for item in ranking[:k]) / len(ranking[:k])
    if name == "mrr":
        measure, ranking = "recip_rank", ranking[:k]
    elif k or name == "success":
        cut = {"precision": "P", "ndcg": "ndcg_cut", "map": "map_cut"}.get(name, name)
        measure = f"{cut}.{k or 1000}"
    else:
        measure = {"precision": "set_P", "recall": "set_recall"}.get(name, name)
    run = {item: float(-rank) for rank, item in enumerate(ranking)}
    (value,) = (
        pytrec_eval.RelevanceEvaluator({"q": qrels}, {measure}).evaluate({"q": run})["q"].values()
    )
    return value


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("family", ["doc", "chunk"])
def test_rank_measures_equal_pytrec_eval(seed, family):
    chunks, truths, hits, scorer = random_case(seed)
    for name, k in ((name, k) for name in RANK_MEASURES for k in CUTS):
        values = scorer.values(Measure(family, name, k), ContextSettings())
        for truth, value in zip(truths, values, strict=True):
            qrels, ranking = truth.docs, [chunks.doc_ids[row] for row in hits[truth.id]]
            if family == "chunk":
                by_grade = sorted(truth.evidence, key=lambda passage: passage.grade)
                qrels = {str(row): passage.grade for passage in by_grade for row in passage.chunks}
                ranking = [str(row) for row in hits[truth.id]]
            assert value == pytest.approx(reference(name, k, qrels, ranking), abs=1e-9), (name, k)
            assert 0 <= value <= 1


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("k", "chars"), [(5, 70), (1, None), (None, 200), (None, None)])
def test_context_measures_equal_a_plain_loop(seed, k, chars):
    chunks, truths, hits, scorer = random_case(seed)
    names = "recall", "precision", "chars"
    columns = [scorer.values(Measure("context", it), ContextSettings(k, chars)) for it in names]
    for truth, *values in zip(truths, *columns, strict=True):
        places = [chunks.place(row) for row in hits[truth.id][:k]]
        context = [(doc, at) for doc, start, end in places for at in range(start, end)][:chars]
        wanted = {
            (it.doc_id, at) for it in truth.evidence if it.grade for at in range(it.start, it.end)
        }
        if not wanted:
            assert all(map(math.isnan, values))
            continue
        found = len(wanted & set(context))
        expected = found / len(wanted), found / max(len(context), 1), len(context)
        assert values == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_a_chunk_is_relevant_at_half_of_the_shorter_or_as_the_best(seed):
    chunks, truths, _, _ = random_case(seed)
    for it in (passage for truth in truths for passage in truth.evidence):
        places = {row: chunks.place(row) for row in range(len(chunks.ids))}
        own = {row: range(*span) for row, (doc, *span) in places.items() if doc == it.doc_id}
        shared = {row: len(set(span) & set(range(it.start, it.end))) for row, span in own.items()}
        half = {row for row in own if shared[row] >= min(len(own[row]), it.end - it.start) / 2}
        assert set(it.chunks) == half | {max(shared, key=shared.get)}


def result_for(rows, truth=None):
    truth = truth or Truth("q", "", {"a": 1}, [Evidence("a", 10, 20, 1, [0])])
    scorer = Scorer([truth], table(("q", *row) for row in rows))
    measures = ["doc.recall", "chunk.recall", "context.recall"]
    return query_results(scorer, measures, ContextSettings(2, 100))[0]


@pytest.mark.parametrize(
    ("hits", "rank", "cause"),
    [
        ([("a", 0, 30)], 1, None),
        ([("a", 0, 15)], 1, "split"),
        ([("b", 0, 5), ("b", 5, 9), ("a", 0, 30)], 3, "below_cut"),
        ([("b", 0, 95), ("a", 0, 30)], 2, "cut_off"),
        ([("a", 50, 60)], None, "wrong_passage"),
        ([("b", 0, 30)], None, "not_retrieved"),
        ([], None, "not_retrieved"),
    ],
)
def test_a_miss_has_a_cause(hits, rank, cause):
    (expected,) = result_for(hits).expected
    assert (expected.rank, expected.cause) == (rank, cause)


def test_undefined_measures_are_absent_and_never_zero():
    assert result_for([("a",)]).measures == {"doc.recall": 1}
    assert result_for([("a", 0, 30)]).measures == {"doc.recall": 1, "context.recall": 1}
    assert result_for([("a", 0, 30, 0)], Truth("q", "", {"a": 1})).measures == {"doc.recall": 1}
    assert result_for([("a", 0, 30, 0)], Truth("q", "")).measures == {}
    assert result_for([]).measures == {"doc.recall": 0, "chunk.recall": 0, "context.recall": 0}


@pytest.mark.parametrize("name", ["doc.recal@5", "recall@5", "doc.mrr@0", "context.recall@5"])
def test_a_bad_measure_is_named(name):
    with pytest.raises(UserError, match=name):
        Measure.parse(name)
