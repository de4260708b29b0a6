"""Each query's result: its values, where its evidence ranked, and why it missed."""

from collections.abc import Iterable, Iterator
from math import isnan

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
    """Return each query's values and, with `explain`, its top hits and where its labels ranked."""
    columns = {
        name: scorer.values(Measure.parse(name), context).round(DECIMALS).tolist()
        for name in measures
    }
    results = []
    for row, truth in enumerate(scorer.truths):
        values = {name: column[row] for name, column in columns.items() if not isnan(column[row])}
        results.append(QueryResult(truth.id, truth.identity, values, truth.tags, truth.generated))
    if explain:
        details = zip(results, _expected(scorer, context), _hits(scorer, context), strict=True)
        for result, expected, hits in details:
            result.expected, result.hits = expected, hits
    return results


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
    """Yield, for each piece of evidence, the rank of the first hit on it and why it missed."""
    coverage = scorer.coverage
    first = first_of_each(coverage.piece)
    first_ranks = np.zeros(len(coverage.evidence.query), np.int64)
    first_ranks[coverage.piece[first]] = coverage.rank[coverage.hit[first]]
    shown = coverage.per_piece(context).tolist()
    uncut = coverage.per_piece(ContextSettings(context.k, None)).tolist()
    for rank, inside, inside_uncut in zip(first_ranks.tolist(), shown, uncut, strict=True):
        if inside == 1:
            yield rank, None
        elif inside_uncut > inside:
            yield rank, "cut_off"
        elif inside > 0:
            yield rank, "split"
        else:
            yield (rank, "below_cut") if rank else (None, "wrong_passage")
