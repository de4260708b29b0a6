"""Where something stands in the corpus."""

import msgspec


class Place(msgspec.Struct, array_like=True, frozen=True):
    """A place is a passage of a document or, without offsets, the whole document."""

    doc_id: str
    start: int | None = None
    end: int | None = None

    @property
    def span(self) -> tuple[int, int] | None:
        return None if self.start is None or self.end is None else (self.start, self.end)
