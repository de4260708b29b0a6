"""The `index` and `retriever` params."""

from typing import Annotated, Literal

import msgspec
import Stemmer

from ragpin.calls.settings import ADDRESSES, CallSettings, check_address
from ragpin.errors import choices
from ragpin.models.encoder_settings import EmbeddingSettings

# Small models are trained on a sentence or two, and blur a whole chunk.
HYBRID_WINDOW = 300
RETRIEVER_ADDRESSES = ADDRESSES | {"run": "path"}


class IndexSettings(EmbeddingSettings, frozen=True):
    kind: Literal["bm25", "tfidf", "dense", "hybrid"] = "bm25"
    language: str = "english"
    k1: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 1.2
    b: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.75
    stem: bool = True
    stopwords: bool = True
    window: Annotated[int, msgspec.Meta(ge=0)] | None = None
    query_prefix: str | None = None
    passage_prefix: str | None = None

    def __post_init__(self) -> None:
        if self.language not in (known := Stemmer.algorithms()):
            raise ValueError(
                f"index.language {self.language!r} has no stemmer, and text in other scripts "
                f"than Latin needs no setting.{choices(self.language, known)}"
            )
        if self.base_url and not self.model:
            raise ValueError("index.base_url needs index.model. Add it")

    @property
    def embeds(self) -> bool:
        return self.kind in ("dense", "hybrid")

    def reads(self, param: str) -> bool:
        """Tell whether a param makes a difference to this kind of index."""
        if param in ("k1", "b"):
            return self.kind in ("bm25", "hybrid")
        if param in ("language", "stem", "stopwords"):
            return self.kind != "dense"
        return param == "kind" or self.embeds

    @property
    def window_chars(self) -> int:
        """A chunk scores as its best piece of this size; with 0 it is embedded whole."""
        usual = HYBRID_WINDOW if self.kind == "hybrid" and not self.base_url else 0
        return usual if self.window is None else self.window


class RetrieverSettings(CallSettings, frozen=True):
    kind: Literal["builtin", "python", "command", "http", "run"] = "builtin"
    depth: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 100
    path: str | None = None

    def __post_init__(self) -> None:
        check_address(self, "retriever", RETRIEVER_ADDRESSES)
        if self.kind == "run" and not isinstance(self.path or self.code, str):
            raise ValueError("retriever.kind 'run' needs retriever.path. Add it")

    @property
    def run_file(self) -> str:
        return str(self.path or self.code)
