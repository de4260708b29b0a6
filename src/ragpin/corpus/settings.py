"""The `corpus` and `chunk` params."""

from typing import Annotated, Literal

import msgspec


class CorpusSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    path: str = "data/corpus"


class ChunkSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    kind: Literal["recursive", "fixed", "markdown", "document"] = "recursive"
    size: Annotated[int, msgspec.Meta(ge=1)] = 800
    overlap: Annotated[int, msgspec.Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        if self.overlap >= self.size:
            raise ValueError(
                f"chunk.overlap ({self.overlap}) must be smaller than chunk.size ({self.size})"
            )
