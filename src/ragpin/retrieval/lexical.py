"""BM25 and TF-IDF: a sparse matrix of weights."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ragpin.retrieval.scored_chunks import ScoredChunks, contenders, padded
from ragpin.retrieval.settings import IndexSettings
from ragpin.retrieval.terms import Analyzer
from ragpin.shards import run_shards

QUERIES_PER_SHARD = 500
SCORES_PER_BATCH = 1_400_000


def analyzer_for(settings: IndexSettings) -> Analyzer:
    return Analyzer(settings.language, settings.stem, settings.stopwords)


def build(texts: pa.Array, settings: IndexSettings, analyzer: Analyzer | None = None) -> pa.Table:
    """Return an inverted index: a row per term, with its IDF and its weight in each chunk."""
    terms, counts = (analyzer or analyzer_for(settings)).count(texts)
    weights, idf = _tfidf(counts) if settings.kind == "tfidf" else _bm25(counts, settings)
    postings = weights.tocsc()
    offsets = postings.indptr.astype(np.int64)
    return pa.table(
        {
            "term": terms,
            "idf": idf.astype(np.float32),
            "chunks": pa.LargeListArray.from_arrays(offsets, postings.indices),
            "weights": pa.LargeListArray.from_arrays(offsets, postings.data.astype(np.float32)),
        }
    )


def search(
    index: pa.Table,
    queries: list[str],
    depth: int,
    settings: IndexSettings,
    analyzer: Analyzer | None = None,
) -> ScoredChunks:
    """Return each query's best chunks. A query that shares no term with the index gets none."""
    chunks, weights = (index[name].combine_chunks() for name in ("chunks", "weights"))
    rows, offsets = chunks.values.to_numpy(), chunks.offsets.to_numpy()
    idf = index["idf"].to_numpy()
    weighted = weights.values.to_numpy() * np.repeat(idf, np.diff(offsets))
    width = padded(rows.max(initial=0) + 1)
    postings = sparse.csr_matrix((weighted, rows, offsets), (len(index), width))
    counts = _query_counts(index, queries, analyzer or analyzer_for(settings))
    firsts = range(0, max(len(queries), 1), QUERIES_PER_SHARD)
    shards = [(first, counts[first : first + QUERIES_PER_SHARD]) for first in firsts]
    parts = run_shards(_search_shard, (postings, depth), shards, "Searching batches")
    found = ScoredChunks.join(parts)
    if settings.kind == "tfidf":  # as if the query had unit length, so that the score is a cosine
        found.score[:] /= np.sqrt(counts.power(2) @ idf**2)[found.query]
    return found


def _search_shard(
    index: tuple[sparse.csr_matrix, int], shard: tuple[int, sparse.csr_matrix]
) -> ScoredChunks:
    """A query's postings, laid end to end as one sparse row, add up when it is made dense.

    That is over twice as fast as a sparse top-k product, and it sees every tie.
    """
    (postings, depth), (first, counts) = index, shard
    terms = np.repeat(counts.indices, counts.data.astype(np.int64))
    starts = np.cumsum([0, *counts.sum(axis=1).A1.astype(np.int64)])
    width, parts = postings.shape[1], []
    # A long query has more postings than there are chunks.
    load = int((postings.indptr[terms + 1] - postings.indptr[terms]).sum()) // len(starts)
    size = min(max(SCORES_PER_BATCH // max(width, load), 1), QUERIES_PER_SHARD)
    room = np.empty((size, width), np.float32)
    for row in range(0, max(counts.shape[0], 1), size):
        edges = starts[row : row + size + 1]
        lists = postings[terms[edges[0] : edges[-1]]]
        joined = lists.data, lists.indices, lists.indptr[edges - edges[0]]
        scores = room[: len(edges) - 1]
        sparse.csr_matrix(joined, scores.shape).toarray(out=scores)
        found = contenders(scores, depth, first + row, above=0)
        # One sort for the shard is quicker, unless many chunks tie.
        parts.append(found.best(depth) if len(found.query) > 2 * depth * size else found)
    return ScoredChunks.join(parts).best(depth)


def _bm25(
    counts: sparse.csr_matrix, settings: IndexSettings
) -> tuple[sparse.csr_matrix, np.ndarray]:
    lengths = counts.sum(axis=1).A1.astype(np.float64)
    damping = settings.k1 * (1 - settings.b + settings.b * lengths / (lengths.mean() or 1))
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    counts.data /= counts.data + np.repeat(damping.astype(np.float32), np.diff(counts.indptr))
    return counts, np.log1p((counts.shape[0] - frequency + 0.5) / (frequency + 0.5))


def _tfidf(counts: sparse.csr_matrix) -> tuple[sparse.csr_matrix, np.ndarray]:
    from sklearn.feature_extraction.text import TfidfTransformer

    if not counts.nnz:
        return counts, np.empty(0)
    model = TfidfTransformer(sublinear_tf=True)
    return model.fit_transform(counts.sorted_indices()), model.idf_


def _query_counts(index: pa.Table, queries: list[str], analyzer: Analyzer) -> sparse.csr_matrix:
    terms, counts = analyzer.count(analyzer.asked(queries))
    found = counts.tocoo()
    column = pc.index_in(terms, index["term"]).fill_null(-1).to_numpy()[found.col]
    known, shape = column >= 0, (len(queries), len(index))
    return sparse.csr_matrix((found.data[known], (found.row[known], column[known])), shape)
