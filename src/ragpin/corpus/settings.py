"""The `corpus` and `chunk` params."""

from typing import Annotated, Literal

import msgspec

from ragpin.calls.settings import Paths, check_address


class CorpusSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    path: str = "data/corpus"
    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None
    id_field: str | None = None
    text_field: str | None = None
    title_field: str | None = None


class ChunkSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    kind: Literal["recursive", "fixed", "markdown", "document", "python"] = "recursive"
    size: Annotated[int, msgspec.Meta(ge=1)] = 800
    overlap: Annotated[int, msgspec.Meta(ge=0)] = 0
    target: str | None = None
    code: Paths = None
    ignore: Paths = None

    def __post_init__(self) -> None:
        check_address(self, "chunk")
        if self.overlap >= self.size:
            raise ValueError(
                f"chunk.overlap ({self.overlap}) must be smaller than chunk.size ({self.size})"
            )

    @property
    def identity(self) -> "ChunkSettings":
        """Return the settings without the paths of the code, which make it no other chunker."""
        return msgspec.structs.replace(self, code=None, ignore=None)

    def reads(self, param: str) -> bool:
        """Tell whether a param makes a difference to this kind of chunker."""
        return param not in ("size", "overlap") or self.kind not in ("python", "document")
