"""Embeddings, cached by content and model."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.models.encoder_settings import EmbeddingSettings
from ragpin.models.encoders import Encoder, encoder_for
from ragpin.models.onnx_model import Vectors
from ragpin.progress import log
from ragpin.shards import batched, run_locally, run_shards
from ragpin.text.digest import digest

SERVER_REQUESTS = 4

Batch = Sequence[tuple[str, str]]
"""A batch holds texts, each after its cache key."""


class Embedder:
    def __init__(self, settings: EmbeddingSettings, cache: Cache) -> None:
        self.settings = settings
        self.cache = cache
        self.encoder = encoder_for(settings)

    def embed(self, texts: list[str]) -> tuple[Vectors, int]:
        """Return unit vectors, and the number of texts that were longer than the model reads."""
        settings, encoder = self.settings, self.encoder
        model = digest(
            [settings.base_url, settings.model_name, encoder.revision, settings.max_tokens]
        )
        keys = [model + encoder.method + digest(text) for text in texts]
        stored = self.cache.get(set(keys))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in stored}
        batches = batched(list(missing.items()), encoder.batch_size)
        if settings.base_url:  # its key stays on this machine
            work = partial(_encode, encoder)
            computed = run_locally(work, batches, "Embedding batches", workers=SERVER_REQUESTS)
        else:
            computed = run_shards(
                _encode_anywhere, (settings, encoder.revision), batches, "Embedding batches"
            )
        for rows in computed:
            self.cache.put(rows)
            stored |= rows
        if len({len(row) for row in stored.values()}) > 1:
            raise UserError("The embeddings differ in size: the model changed. Set index.revision.")
        log.info(
            "Embedded %s of %s texts; the rest were cached", f"{len(missing):,}", f"{len(keys):,}"
        )
        table = np.frombuffer(b"".join(stored[key] for key in keys), "<f4").reshape(len(keys), -1)
        return table[:, :-1], int(table[:, -1].sum())


def _encode_anywhere(model: tuple[EmbeddingSettings, str], batch: Batch) -> dict[str, bytes]:
    """Encode in any process or on any worker, which loads the model once."""
    settings, revision = model
    if (encoder := _loaded(settings, revision)).revision != revision:
        raise UserError(
            f"A worker has another revision of {settings.model_name}. Set index.revision."
        )
    return _encode(encoder, batch)


@lru_cache(maxsize=2)
def _loaded(settings: EmbeddingSettings, revision: str) -> Encoder:
    return encoder_for(settings)


def _encode(encoder: Encoder, batch: Batch) -> dict[str, bytes]:
    """Return each key's unit vector, followed by whether its text was cut."""
    vectors, cut = encoder.encode([text for _, text in batch])
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    rows = np.column_stack([vectors, cut]).astype("<f4")
    return {key: bytes(row) for (key, _), row in zip(batch, rows, strict=True)}
