"""Placing what a team's own retriever returns in the snapshot."""

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from ragpin.corpus.chunks import ChunkMap
from ragpin.corpus.readers import Corpus
from ragpin.errors import UserError, suggestion
from ragpin.formats.records import as_id
from ragpin.locate.pages import Page
from ragpin.text.fold import Span, fold
from ragpin.text.wording import excerpt

_FORMS = (
    "A hit is a document ID, a chunk ID, or an object with doc_id and either start/end or text."
)
_CHUNK_HASH = re.compile(r"#[0-9a-f]{16}$")
_OUT_OF_STEP = "The retriever may be reading a live index, or one built from other documents."


class Hit(NamedTuple):
    """A hit is a document or a passage of it. `chunk` is its row, if it is one of our chunks."""

    doc_id: str
    start: int | None = None
    end: int | None = None
    chunk: int | None = None
    score: float | None = None


class HitPlacer:
    """A placer checks a retriever's hits against the snapshot, and gives each its offsets."""

    def __init__(self, corpus: Corpus, chunks: ChunkMap) -> None:
        self.corpus = corpus
        self.chunks = chunks
        self._page = lru_cache(maxsize=256)(lambda doc_id: Page(doc_id, corpus[doc_id]))
        self._cached_spans = lru_cache(maxsize=100_000)(self._spans)

    def place(self, reply: object, depth: int) -> list[Hit]:
        """Return the first `depth` hits of the reply to one query."""
        if not isinstance(reply, list):
            raise UserError(f"it returned {excerpt(repr(reply))}. Return a list of hits.")
        hits: list[Hit] = []
        for rank, given in enumerate(reply[:depth], 1):
            where = f"hit {rank}"
            if isinstance(given, dict):
                hits.append(self._from_object(given, where, hits))
            elif isinstance(given, str | int):
                hits.append(self._from_id(as_id(given, where, "the ID"), where))
            else:
                raise UserError(f"{where} is {excerpt(repr(given))}. {_FORMS}")
        return hits

    def _from_id(self, name: str, where: str) -> Hit:
        for spelling in (name, unquote(name)):  # a TREC file cannot hold a space
            if spelling in self.corpus:
                return Hit(spelling)
            if (row := self.chunks.row_by_id.get(spelling)) is not None:
                return Hit(*self.chunks.place(row), row)
        raise UserError(
            f"{where}: {name!r} is neither a document nor a chunk of the snapshot. {_OUT_OF_STEP} "
            f"Chunks of another chunking need doc_id and text.{suggestion(name, self.corpus)}"
        )

    def _from_object(self, given: dict[str, Any], where: str, earlier: list[Hit]) -> Hit:
        score = given.get("score")
        if score is not None and not (isinstance(score, int | float) and math.isfinite(score)):
            raise UserError(f"{where}: the score is {score!r}. Give a finite number, or none.")
        start, end, text = (given.get(field) for field in ("start", "end", "text"))
        placed = (start, end, text) != (None, None, None)
        names = ("doc_id", "chunk_id", "id") if placed else ("chunk_id", "doc_id", "id")
        field = next((name for name in names if given.get(name) is not None), None)
        if field is None:
            raise UserError(f"{where} has no doc_id. {_FORMS}")
        hit = self._from_id(as_id(given[field], where, field), where)
        if not placed or hit.chunk is not None:
            return hit._replace(score=score)
        if not isinstance(text, str | None):
            raise UserError(f"{where}: text is {excerpt(repr(text))}. Give a string.")
        if start is None and end is None:
            span = self._by_text(hit.doc_id, text or "", where, earlier)
        else:
            span = self._by_offsets(hit.doc_id, start, end, text, where)
        return Hit(hit.doc_id, *span, self._chunk_at(hit.doc_id, span), score)

    def _by_offsets(self, doc_id: str, start: Any, end: Any, text: str | None, where: str) -> Span:
        source = self.corpus[doc_id]
        if end is None and text and isinstance(start, int):
            end = start + len(text)
        if not (type(start) is int and type(end) is int and 0 <= start < end <= len(source)):
            raise UserError(
                f"{where}: start {start!r} and end {end!r} are no span of {doc_id}, which has "
                f"{len(source):,} characters. {_OUT_OF_STEP}"
            )
        if text is not None and text != source[start:end] and fold(text) != fold(source[start:end]):
            raise UserError(
                f"{where}: {doc_id} does not have this text from {start} to {end}. Count code "
                "points in the snapshot's text, or return the text without offsets."
            )
        return start, end

    def _by_text(self, doc_id: str, text: str, where: str, earlier: list[Hit]) -> Span:
        """Where the text repeats, each further hit with it takes the next occurrence."""
        spans = self._cached_spans(doc_id, text)
        if not spans:
            raise UserError(f"{where}: {excerpt(text)!r} is not in {doc_id}. {_OUT_OF_STEP}")
        if len(spans) == 1:
            return spans[0]
        taken = {(hit.start, hit.end) for hit in earlier if hit.doc_id == doc_id}
        return next((span for span in spans if span not in taken), spans[0])

    def _spans(self, doc_id: str, text: str) -> list[Span]:
        """Prefer our own chunks, then exact copies, then those in another spacing or form."""
        page = self._page(doc_id)
        exact = page.find_exact(text)
        ours = [span for span in exact if self._chunk_at(doc_id, span) is not None]
        return ours or exact or page.literal.find(text)

    def _chunk_at(self, doc_id: str, span: Span) -> int | None:
        rows = self.chunks.overlapping(doc_id, *span)
        return next((row for row in rows if self.chunks.place(row)[1:] == span), None)


class LivePlacer(HitPlacer):
    """This placer serves a live index, where a hit that the snapshot lacks is only a document."""

    def _from_id(self, name: str, where: str) -> Hit:
        known = name in self.corpus or name in self.chunks.row_by_id
        return super()._from_id(name, where) if known else Hit(_CHUNK_HASH.sub("", name))

    def _from_object(self, given: dict[str, Any], where: str, earlier: list[Hit]) -> Hit:
        ids = {name: given.get(name) for name in ("doc_id", "chunk_id", "id")}
        return super()._from_object(ids, where, earlier)
