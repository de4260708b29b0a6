"""The lock: where each label was accepted, and what it takes to find it again."""

from dataclasses import dataclass, field

import msgspec

from ragpin.corpus.settings import ChunkSettings
from ragpin.labels.evalset import Label


class Landmarks(msgspec.Struct, frozen=True, array_like=True):
    """Short hashes of the wider context, which tell the copies of a sentence apart."""

    heading: str = ""
    paragraph: str = ""
    """The rest of it; empty where the sentence stands alone."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """The nearest paragraphs."""
    lead: str = ""
    """A row's table header, or the negations that introduce a list item: part of its meaning."""


class Surroundings(msgspec.Struct, frozen=True):
    """What stands around a quote, without markup."""

    sentence: str
    """The sentences or table rows that the quote touches."""
    at: tuple[int, int]
    """Where the quote is in the folded sentence."""
    prefix: str
    suffix: str
    landmarks: Landmarks


class Rivals(msgspec.Struct, frozen=True):
    """Other copies of the sentence. They must not inherit the label when its own is deleted."""

    copies: int
    at_home: float
    elsewhere: float
    """The best fit of a copy in the same document, and in any other."""


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True):
    key: str
    """Given when the label is new and kept through migrations, so that results stay paired."""
    doc_id: str
    quote: str | None = None
    span: tuple[int, int] | None = None
    doc_hash: str | None = None
    """The version of the document that `span` counts in."""
    surroundings: Surroundings | None = None
    rivals: Rivals | None = None
    chunk_ids: list[str] = []


class LockedQuery(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="query"):
    id: str
    anchors: list[Anchor]
    mentioned: list[str] = []
    """Phrases of `answer_must_contain` that the expected documents have held."""


class LockedDoc(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="doc"):
    doc_id: str
    hash: str
    sketch: bytes
    rival: float
    """The similarity of the most similar other document."""
    paragraphs: bytes
    """Four bytes of each one's hash. What stood there all along is not the label's edited form."""
    unwrapped: str = ""
    """Its hash without its layout. A lock of release 0.1.0 lacks it."""

    def knowing(self, paragraphs: bytes) -> "LockedDoc":
        return msgspec.structs.replace(self, paragraphs=paragraphs)


@dataclass
class Lock:
    chunker: ChunkSettings | None = None
    queries: dict[str, LockedQuery] = field(default_factory=dict)
    docs: dict[str, LockedDoc] = field(default_factory=dict)
    recuts: int = 0
    """How often a team's own chunker has changed its cuts under the same params."""
    written: dict[str, Label] = field(default_factory=dict)
    """By key, how the eval set writes a label whose anchor has travelled on. It is not stored."""

    def known_paragraphs(self) -> set[bytes]:
        hashes = (doc.paragraphs for doc in self.docs.values())
        return {joined[at : at + 4] for joined in hashes for at in range(0, len(joined), 4)}

    def merged_with(self, other: "Lock") -> "Lock":
        """Both sides' anchors, so that each label can take the one that fits the merged text."""
        queries = other.queries | self.queries
        for name in self.queries.keys() & other.queries.keys():
            ours, theirs = self.queries[name], other.queries[name]
            anchors = ours.anchors + [it for it in theirs.anchors if it not in ours.anchors]
            queries[name] = LockedQuery(name, anchors, ours.mentioned + theirs.mentioned)
        # What is old to one side may be the edit of the other side's label.
        docs = {name: doc.knowing(b"") for name, doc in (other.docs | self.docs).items()}
        return Lock(self.chunker, queries, docs, max(self.recuts, other.recuts))
