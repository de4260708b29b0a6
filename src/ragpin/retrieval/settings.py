"""The `index` and `retriever` params."""

from typing import Annotated, Literal

import msgspec
import Stemmer

from ragpin.errors import choices
from ragpin.external.settings import CallSettings


class IndexSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    kind: Literal["bm25", "tfidf"] = "bm25"
    language: str = "english"
    k1: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 1.2
    b: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.75
    stem: bool = True
    stopwords: bool = True

    def __post_init__(self) -> None:
        if self.language not in (known := Stemmer.algorithms()):
            raise ValueError(
                f"index.language {self.language!r} has no stemmer, and text in other scripts "
                f"than Latin needs no setting.{choices(self.language, known)}"
            )


class RetrieverSettings(CallSettings, frozen=True):
    kind: Literal["builtin", "python", "command"] = "builtin"
    depth: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 100

    def __post_init__(self) -> None:
        self.check("retriever")
