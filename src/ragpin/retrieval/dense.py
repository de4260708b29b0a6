"""Exact search over embeddings, which are cached by content and model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from ragpin.corpus.splitters import recursive
from ragpin.errors import UserError
from ragpin.llm.cache import Cache
from ragpin.progress import log, track
from ragpin.retrieval.encoders import Vectors, encoder_for
from ragpin.retrieval.ranking import Ranking
from ragpin.retrieval.settings import IndexSettings
from ragpin.text.digest import digest

SCORES_PER_BATCH = 2**25
# The last bits of a product depend on its place in the matrix, and must not break ties.
SCORE_DECIMALS = 5


class Embedder:
    def __init__(self, settings: IndexSettings, cache: Cache) -> None:
        self.settings = settings
        self.cache = cache
        self.encoder = encoder_for(settings)

    def embed(self, texts: list[str]) -> tuple[Vectors, int]:
        """Unit vectors, and the number of texts that were longer than the model reads."""
        settings, encoder = self.settings, self.encoder
        model = digest(
            [settings.base_url, settings.model_name, encoder.revision, settings.max_tokens]
        )
        keys = [model + digest(text) for text in texts]
        stored = self.cache.get(set(keys))
        missing = list(
            {key: text for key, text in zip(keys, texts, strict=True) if key not in stored}.items()
        )
        size = encoder.batch_size
        batches = [dict(missing[at : at + size]) for at in range(0, len(missing), size)]

        def compute(batch: dict[str, str]) -> dict[str, bytes]:
            vectors, cut = encoder.encode(list(batch.values()))
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
            rows = dict(
                zip(batch, map(bytes, np.column_stack([vectors, cut]).astype("<f4")), strict=True)
            )
            self.cache.put(rows)
            return rows

        pool = ThreadPoolExecutor(encoder.threads)
        try:
            for rows in track(pool.map(compute, batches), "Embedding batches", len(batches)):
                stored |= rows
        finally:
            pool.shutdown(cancel_futures=True)
        if len({len(row) for row in stored.values()}) > 1:
            raise UserError("The embeddings differ in size: the model changed. Set index.revision.")
        log.info(
            "Embedded %s of %s texts; the rest were cached", f"{len(missing):,}", f"{len(keys):,}"
        )
        table = np.frombuffer(b"".join(stored[key] for key in keys), "<f4").reshape(len(keys), -1)
        return table[:, :-1], int(table[:, -1].sum())


def build(texts: pa.Array, embedder: Embedder) -> pa.Table:
    prefix, window = embedder.settings.passage_prefix or "", embedder.settings.window_chars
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
    return pa.table({"chunk": [row for row, _ in pieces], "vector": rows})


def search(index: pa.Table, queries: list[str], depth: int, embedder: Embedder) -> Ranking:
    pieces = index["vector"].combine_chunks().values.to_numpy().reshape(len(index), -1)
    chunks = np.flatnonzero(np.diff(index["chunk"].to_numpy(), prepend=-1))  # their first pieces
    prefix = embedder.settings.query_prefix or ""
    vectors, _ = embedder.embed([prefix + query for query in queries])
    if vectors.shape[1] != pieces.shape[1]:
        raise UserError("The model changed since the index was built. Set index.revision.")
    depth, size = min(depth, len(chunks)), max(SCORES_PER_BATCH // len(pieces), 1)
    firsts, parts = range(0, len(vectors), size), []
    for first in track(firsts, "Searching batches of queries", len(firsts)):
        scores = (vectors[first : first + size] @ pieces.T).round(SCORE_DECIMALS)
        if len(chunks) < len(pieces):
            scores = np.maximum.reduceat(scores, chunks, axis=1)
        query, chunk = np.nonzero(scores >= np.partition(scores, -depth, axis=1)[:, [-depth]])
        best = Ranking(query, chunk, scores[query, chunk]).best(depth)
        parts.append(best._replace(query=best.query + first))
    return Ranking.join(parts)
