"""BM25 and TF-IDF: a sparse matrix of weights, searched by a top-k product."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from ragpin.retrieval.ranking import Ranking
from ragpin.retrieval.settings import IndexSettings
from ragpin.retrieval.terms import Analyzer
from ragpin.shards import run_shards

QUERIES_PER_SHARD = 500
# Hits fetched beyond the depth, so that a tie at the cut can nearly always be seen whole.
TIE_ROOM = 16


def analyzer_for(settings: IndexSettings) -> Analyzer:
    return Analyzer(settings.language, settings.stem, settings.stopwords)


def build(texts: pa.Array, settings: IndexSettings, analyzer: Analyzer | None = None) -> pa.Table:
    """An inverted index: a row per term, with its IDF and its weight in each chunk."""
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
) -> Ranking:
    """A query that shares no term with the index gets no hits."""
    chunks, weights = (index[name].combine_chunks() for name in ("chunks", "weights"))
    rows = chunks.values.to_numpy()
    postings = sparse.csr_matrix(
        (weights.values.to_numpy(), rows, chunks.offsets.to_numpy()),
        shape=(len(index), rows.max(initial=0) + 1),
    )
    vectors = _query_vectors(index, queries, analyzer or analyzer_for(settings))
    if settings.kind == "tfidf":  # unit length, so that the score is a cosine
        lengths = np.sqrt(vectors.power(2).sum(axis=1).A1)
        vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
    firsts = range(0, max(len(queries), 1), QUERIES_PER_SHARD)
    shards = [(first, vectors[first : first + QUERIES_PER_SHARD]) for first in firsts]
    return Ranking.join(
        list(run_shards(_search_shard, (_writable(postings), depth), shards, "Searching batches"))
    )


def _search_shard(
    index: tuple[sparse.csr_matrix, int], shard: tuple[int, sparse.csr_matrix]
) -> Ranking:
    (postings, depth), (first, vectors) = index, shard
    found = _top(_writable(vectors), _writable(postings), depth)
    return found._replace(query=found.query + first)


def _writable(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    """The product refuses read-only memory, as Arrow's and the network's is."""
    parts = matrix.data, matrix.indices, matrix.indptr
    return matrix if all(part.flags.writeable for part in parts) else matrix.copy()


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


def _query_vectors(index: pa.Table, queries: list[str], analyzer: Analyzer) -> sparse.csr_matrix:
    terms, counts = analyzer.count(pa.array(queries, pa.large_string()))
    found = counts.tocoo()
    column = pc.index_in(terms, index["term"]).fill_null(-1).to_numpy()[found.col]
    known = column >= 0
    weights = found.data[known] * index["idf"].to_numpy()[column[known]]
    shape = len(queries), len(index)
    return sparse.csr_matrix((weights, (found.row[known], column[known])), shape=shape)


def _top(vectors: sparse.csr_matrix, postings: sparse.csr_matrix, depth: int) -> Ranking:
    if not vectors.nnz:
        return _hits(vectors)
    fetched = depth + TIE_ROOM
    top = sp_matmul_topn(vectors, postings, fetched, sort=True)
    full = np.flatnonzero(np.diff(top.indptr) == fetched)
    tied = full[top.data[top.indptr[full] + depth - 1] == top.data[top.indptr[full + 1] - 1]]
    hits = _hits(top)
    parts = [hits.take(~np.isin(hits.query, tied))]
    for query in tied:  # the product picks among equals as it likes, so look at all of them
        every = _hits(vectors[query] @ postings)
        kept = every.take(every.score >= np.partition(every.score, -depth)[-depth]).best(depth)
        parts.append(kept._replace(query=kept.query + query))
    return Ranking.join(parts).best(depth)


def _hits(scores: sparse.csr_matrix) -> Ranking:
    query = np.repeat(np.arange(scores.shape[0]), np.diff(scores.indptr))
    return Ranking(query, scores.indices, scores.data)
