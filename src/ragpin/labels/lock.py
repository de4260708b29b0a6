"""The lock: where each label was accepted, and what it takes to find it again."""

from dataclasses import dataclass, field

import msgspec

from ragpin.corpus.settings import ChunkSettings
from ragpin.labels.evalset import Label


class Landmarks(msgspec.Struct, frozen=True, array_like=True):
    """Landmarks are hashes of the wider context, which tell the copies of a sentence apart."""

    heading: str = ""
    paragraph: str = ""
    """This hashes the rest of the paragraph, and is empty where the sentence stands alone."""
    before: tuple[str, ...] = ()
    """These hash the nearest paragraphs above, each by its end."""
    after: tuple[str, ...] = ()
    """These hash the nearest paragraphs below, each by its beginning."""
    lead: str = ""
    """This hashes a row's table header, or the negations that introduce a list item."""


class Surroundings(msgspec.Struct, frozen=True):
    """Surroundings are what stands around a quote, without markup."""

    sentence: str
    """This holds the sentences or table rows that the quote touches."""
    at: tuple[int, int]
    """These are the quote's offsets in the folded sentence."""
    prefix: str
    suffix: str
    landmarks: Landmarks


class Rivals(msgspec.Struct, frozen=True):
    """Rivals are the sentence's other copies, which must not get the label if it is deleted."""

    copies: int
    """This counts them, without the labelled sentence itself."""
    at_home: float
    """This is the best score of one in the same document, or 0."""
    elsewhere: float
    """This is the best score of one in any other document, or 0."""


class Anchor(msgspec.Struct, frozen=True, omit_defaults=True):
    """An anchor records where a label was accepted. That of a whole document has no quote."""

    key: str
    """A new label gets a key and keeps it through migrations, so that results stay paired."""
    doc_id: str
    quote: str | None = None
    span: tuple[int, int] | None = None
    doc_hash: str | None = None
    """This names the version of the document that `span` counts in."""
    surroundings: Surroundings | None = None
    rivals: Rivals | None = None
    chunk_ids: list[str] = []


class LockedQuery(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="query"):
    id: str
    anchors: list[Anchor]
    mentioned: list[str] = []
    """These are the phrases of `answer_must_contain` that the expected documents have held."""


class LockedDoc(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="doc"):
    doc_id: str
    hash: str
    sketch: bytes
    rival: float
    """This is the similarity of the most similar other document."""
    paragraphs: bytes
    """Each has a hash of four bytes. What stood there all along is not a label's edited form."""
    unwrapped: str = ""
    """This is its hash without its layout. A lock of release 0.1.0 lacks it."""

    def knowing(self, paragraphs: bytes) -> "LockedDoc":
        return msgspec.structs.replace(self, paragraphs=paragraphs)


@dataclass
class Lock:
    chunker: ChunkSettings | None = None
    queries: dict[str, LockedQuery] = field(default_factory=dict)
    docs: dict[str, LockedDoc] = field(default_factory=dict)
    recuts: int = 0
    """This counts how often a team's own chunker has changed its cuts under the same params."""
    written: dict[str, Label] = field(default_factory=dict)
    """This has by key the eval set's wording of labels that `travel` moved. It is not stored."""

    def known_paragraphs(self) -> set[bytes]:
        hashes = (doc.paragraphs for doc in self.docs.values())
        return {
            joined[start : start + 4] for joined in hashes for start in range(0, len(joined), 4)
        }

    def merged_with(self, other: "Lock") -> "Lock":
        """Keep both sides' anchors, so that each label can take the one that fits the merge."""
        queries = other.queries | self.queries
        for name in self.queries.keys() & other.queries.keys():
            ours, theirs = self.queries[name], other.queries[name]
            anchors = ours.anchors + [new for new in theirs.anchors if new not in ours.anchors]
            queries[name] = LockedQuery(name, anchors, ours.mentioned + theirs.mentioned)
        # What is old to one side may be the edit of the other side's label.
        docs = {name: doc.knowing(b"") for name, doc in (other.docs | self.docs).items()}
        return Lock(self.chunker, queries, docs, max(self.recuts, other.recuts))
