"""Embeddings, cached by content and model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ragpin.errors import UserError
from ragpin.llm.cache import Cache
from ragpin.llm.encoder_settings import EmbeddingSettings
from ragpin.llm.encoders import Vectors, encoder_for
from ragpin.progress import log, track
from ragpin.text.digest import digest


class Embedder:
    def __init__(self, settings: EmbeddingSettings, cache: Cache) -> None:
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
