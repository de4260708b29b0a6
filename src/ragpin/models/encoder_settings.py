"""Which embedding model to use."""

from typing import Annotated, Literal

import msgspec

from ragpin.calls.keys import KeyName, Url

MINILM = "all-MiniLM-L6-v2"
DEFAULT_MODEL = f"Xenova/{MINILM}"
WEIGHTS = "**/model.onnx"

# The names are those of sentence-transformers.
Pooling = Literal["mean", "cls", "lasttoken", "max", "weightedmean", "mean_sqrt_len_tokens"]


class EmbeddingSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    model: str | None = None
    revision: str | None = None
    base_url: Url | None = None
    api_key_env: KeyName | None = None
    max_tokens: Annotated[int, msgspec.Meta(ge=8)] | None = None
    pooling: Pooling | None = None

    @property
    def model_name(self) -> str:
        """Return the name to load. Each of MiniLM's names leads to its ONNX export."""
        is_minilm = self.model in (None, MINILM, f"sentence-transformers/{MINILM}")
        return DEFAULT_MODEL if is_minilm and not self.base_url else str(self.model)
