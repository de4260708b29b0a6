"""What a query should find, as places in the snapshot."""

import msgspec


class Evidence(msgspec.Struct, frozen=True):
    doc_id: str
    start: int
    end: int
    grade: int
    chunks: list[int]
    """These rows of the chunk table are relevant to this evidence."""


class Truth(msgspec.Struct, omit_defaults=True):
    """This is what one query should find and answer, with its labels placed in the snapshot."""

    id: str
    identity: str
    """This hash changes with the query and what is relevant to it, but not through a migration."""
    docs: dict[str, int] = {}
    """These are the grades of the labelled documents, those of the evidence included."""
    evidence: list[Evidence] = []
    tags: list[str] = []
    generated: bool = False
    must_contain: list[str] = []
    reference: str | None = None
    unanswerable: bool = False
