"""The lock: where each label was accepted, and what it takes to find it again."""

from dataclasses import dataclass, field

import msgspec

from ragpin.corpus.settings import ChunkSettings


class Surroundings(msgspec.Struct, frozen=True):
    """What stands around a quote, without markup."""

    sentence: str
    """The sentences or table rows that the quote touches."""
    at: tuple[int, int]
    """Where the quote is in the folded sentence."""
    prefix: str
    suffix: str
    landmarks: tuple[str, str, str, str]
    """Hashes of the heading, the rest of the paragraph, and the paragraphs before and after."""


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True):
    key: str
    """Given when the label is new and kept through migrations, so that results stay paired."""
    doc_id: str
    quote: str | None = None
    span: tuple[int, int] | None = None
    doc_hash: str | None = None
    """The version of the document that `span` counts in."""
    surroundings: Surroundings | None = None
    rival: float | None = None
    """How well the best other copy of the sentence fitted. It must not inherit the label."""
    chunk_ids: list[str] = []


class LockedQuery(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="query"):
    id: str
    anchors: list[Anchor]
    mentioned: list[str] = []
    """Phrases of `answer_must_contain` that the expected documents have held."""


class LockedDoc(msgspec.Struct, frozen=True, tag_field="kind", tag="doc"):
    doc_id: str
    hash: str
    sketch: bytes
    rival: float
    """The similarity of the most similar other document."""


@dataclass
class Lock:
    chunker: ChunkSettings | None = None
    queries: dict[str, LockedQuery] = field(default_factory=dict)
    docs: dict[str, LockedDoc] = field(default_factory=dict)
