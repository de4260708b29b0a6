"""Each query's result: its values, where its evidence ranked, and why it missed."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ragpin.locate.place import Place
from ragpin.measures.arrays import first_of_each, ranks
from ragpin.measures.names import Measure
from ragpin.measures.results import DECIMALS, Cause, Expected, QueryResult
from ragpin.measures.scorer import Scorer
from ragpin.measures.settings import ContextSettings

MOST_HITS_KEPT = 10


def query_results(
    scorer: Scorer, measures: Iterable[str], context: ContextSettings, explain: bool = True
) -> list[QueryResult]:
    columns = {
        name: scorer.values(Measure.parse(name), context).round(DECIMALS).tolist()
        for name in measures
    }
    nothing: list[Any] = [[]] * len(scorer.truths)
    details = (
        (_expected(scorer, context), _hits(scorer, context)) if explain else (nothing, nothing)
    )
    per_query = zip(scorer.truths, *details, strict=True)
    return [
        QueryResult(
            truth.id,
            truth.identity,
            {name: value for name, values in columns.items() if (value := values[row]) == value},
            truth.tags,
            truth.generated,
            expected,
            hits,
        )
        for row, (truth, expected, hits) in enumerate(per_query)
    ]


def _hits(scorer: Scorer, context: ContextSettings) -> list[list[Place]]:
    kept = ranks(scorer.hits.query) <= min(context.k or MOST_HITS_KEPT, MOST_HITS_KEPT)
    places: list[list[Place]] = [[] for _ in scorer.truths]
    for query, doc, start, end in np.column_stack([part[kept] for part in scorer.hits]).tolist():
        span = (start, end) if start >= 0 else ()
        places[query].append(Place(scorer.doc_ids[doc], *span))
    return places


def _expected(scorer: Scorer, context: ContextSettings) -> Iterator[list[Expected]]:
    docs = scorer.docs
    doc_ranks = {
        (query, doc): rank
        for query, doc, rank in np.column_stack([docs.query, docs.item, docs.rank]).tolist()
    }
    pieces = None if "context" in scorer.absent else _pieces(scorer, context)
    for query, truth in enumerate(scorer.truths):
        rank_of = {doc: doc_ranks.get((query, scorer.doc_number(doc))) for doc in truth.docs}
        passages = [passage for passage in truth.evidence if passage.grade > 0]
        expected = []
        for passage in passages:
            doc_rank = rank_of[passage.doc_id]
            rank, cause = next(pieces) if pieces else (doc_rank, _doc_cause(doc_rank, context))
            if cause == "wrong_passage" and doc_rank is None:
                cause = "not_retrieved"
            expected.append(Expected(passage.doc_id, passage.start, passage.end, rank, cause))
        quoted = {passage.doc_id for passage in passages}
        yield expected + [
            Expected(doc_id, rank=rank, cause=_doc_cause(rank, context))
            for doc_id, rank in rank_of.items()
            if truth.docs[doc_id] > 0 and doc_id not in quoted
        ]


def _doc_cause(rank: int | None, context: ContextSettings) -> Cause | None:
    if rank is None:
        return "not_retrieved"
    return "below_cut" if context.k and rank > context.k else None


def _pieces(scorer: Scorer, context: ContextSettings) -> Iterator[tuple[int | None, Cause | None]]:
    """For each piece of evidence, the first hit that touches it and why it missed."""
    coverage = scorer.coverage
    first = first_of_each(coverage.piece)
    rank = np.zeros(len(coverage.evidence.query), np.int64)
    rank[coverage.piece[first]] = coverage.rank[coverage.hit[first]]
    shown = coverage.per_piece(context).tolist()
    uncut = coverage.per_piece(ContextSettings(context.k, None)).tolist()
    for at, inside, inside_uncut in zip(rank.tolist(), shown, uncut, strict=True):
        if inside == 1:
            yield at, None
        elif inside_uncut > inside:
            yield at, "cut_off"
        elif inside > 0:
            yield at, "split"
        else:
            yield (at, "below_cut") if at else (None, "wrong_passage")
