"""Exact search over embeddings."""

import numpy as np
import pyarrow as pa

from ragpin.corpus.splitters import recursive
from ragpin.errors import UserError
from ragpin.models.embedding import Embedder
from ragpin.progress import log
from ragpin.retrieval.scored_chunks import ScoredChunks, contenders
from ragpin.retrieval.settings import IndexSettings
from ragpin.shards import run_shards

SCORES_PER_BATCH = 2**24
# The last bits of a product depend on its place in the matrix, and must not break ties.
SCORE_DECIMALS = 5


def build(texts: pa.Array, settings: IndexSettings, embedder: Embedder) -> pa.Table:
    """Return a table with a vector for each chunk, or for each window of a chunk."""
    prefix = _prefix(settings.passage_prefix, embedder.encoder.passage_prompt)
    window = settings.window_chars
    pieces = [
        (row, prefix + text[start:end])
        for row, text in enumerate(texts.to_pylist())
        for start, end in (recursive(text, window, 0) if window else [(0, len(text))])
    ]
    vectors, cut = embedder.embed([text for _, text in pieces])
    if cut:
        log.warning(
            "%s of %s chunks are longer than the model reads, and only their start is indexed. "
            "Lower chunk.size, or set index.window.",
            f"{cut:,}",
            f"{len(pieces):,}",
        )
    rows = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    columns = {"chunk": [row for row, _ in pieces], "vector": rows}
    return pa.table(columns, metadata={"method": embedder.encoder.method})


def method_of(index: pa.Table) -> str:
    """Return the method of the encoder that built the index."""
    return str((index.schema.metadata or {}).get(b"method", b"").decode())


def search(
    index: pa.Table, queries: list[str], depth: int, settings: IndexSettings, embedder: Embedder
) -> ScoredChunks:
    """Return each query's best chunks by cosine. A chunk scores as its best window."""
    pieces = index["vector"].combine_chunks().values.to_numpy().reshape(len(index), -1)
    chunk_starts = np.flatnonzero(np.diff(index["chunk"].to_numpy(), prepend=-1))
    prefix = _prefix(settings.query_prefix, embedder.encoder.query_prompt)
    vectors, _ = embedder.embed([prefix + query for query in queries])
    if vectors.shape[1] != pieces.shape[1]:
        raise UserError("The model changed since the index was built. Set index.revision.")
    depth, size = min(depth, len(chunk_starts)), max(SCORES_PER_BATCH // len(pieces), 1)
    shards = [(first, vectors[first : first + size]) for first in range(0, len(vectors), size)]
    parts = run_shards(_top, (pieces, chunk_starts, depth), shards, "Searching batches")
    return ScoredChunks.join(parts)


def _prefix(given: str | None, stated: str) -> str:
    """A prefix in the params replaces the model's own prompt, even if it is empty."""
    return stated if given is None else given


def _top(index: tuple[np.ndarray, np.ndarray, int], shard: tuple[int, np.ndarray]) -> ScoredChunks:
    (pieces, chunk_starts, depth), (first, vectors) = index, shard
    scores = (vectors @ pieces.T).round(SCORE_DECIMALS)
    if len(chunk_starts) < len(pieces):
        scores = np.maximum.reduceat(scores, chunk_starts, axis=1)
    return contenders(scores, depth, first, above=-2).best(depth)  # no cosine is that low
