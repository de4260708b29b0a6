"""Text on its way to the page, and selections on their way back. Offsets count code points."""

from collections.abc import Iterable
from itertools import pairwise

import msgspec

from ragpin.corpus.readers import Corpus
from ragpin.errors import UserError, suggestion
from ragpin.labels.evalset import Label
from ragpin.locate.place import Place
from ragpin.text.fold import Span
from ragpin.text.sentences import trim

# A long document goes in blocks, so that the browser lays out only those in view.
BLOCK_CHARS = 4000
LONGEST_HIT = 2400


class Excerpt(msgspec.Struct):
    doc_id: str
    start: int
    end: int
    blocks: list[list[tuple[int, str, bool]]]
    """Pieces of text, each with its offset and whether it is marked."""


class Selection(msgspec.Struct):
    doc_id: str
    start: int
    end: int
    text: str

    def place(self, corpus: Corpus) -> Place:
        source = corpus.get(self.doc_id, "")
        if self.start < 0 or not self.text.strip() or source[self.start : self.end] != self.text:
            raise UserError("The selection is not in the document. Select it again.")
        return Place(self.doc_id, *trim(source, self.start, self.start + len(self.text)))

    def label(self, corpus: Corpus, grade: int) -> Label:
        return label_at(corpus, self.place(corpus), grade)


def label_at(corpus: Corpus, place: Place, grade: int) -> Label:
    if place.span is None:
        return Label(place.doc_id, grade)
    return Label(place.doc_id, grade, corpus[place.doc_id][slice(*place.span)], place.start)


def passage(
    corpus: Corpus, doc_id: str, span: Span | None = None, marks: Iterable[Span] = ()
) -> Excerpt:
    if doc_id not in corpus:
        raise UserError(f"There is no document {doc_id!r}.{suggestion(doc_id, corpus)}")
    text, marks = corpus[doc_id], list(marks)
    start, end = span or (0, len(text))
    cuts = [start]
    while end - cuts[-1] > 2 * BLOCK_CHARS:
        earliest = cuts[-1] + BLOCK_CHARS
        breaks = (text.find(it, earliest, earliest + BLOCK_CHARS) for it in "\n ")
        cuts.append(next((at + 1 for at in breaks if at != -1), earliest))
    blocks = []
    for first, last in pairwise([*cuts, end]):
        edges = sorted({first, last, *(at for mark in marks for at in mark if first < at < last)})
        blocks.append(
            [(a, text[a:b], any(x <= a < y for x, y in marks)) for a, b in pairwise(edges)]
        )
    return Excerpt(doc_id, start, end, blocks)


def hit_passage(corpus: Corpus, hit: Place) -> Excerpt:
    start, end = hit.span or (0, len(corpus[hit.doc_id]))
    return passage(corpus, hit.doc_id, (start, min(end, start + LONGEST_HIT)))


def around(corpus: Corpus, place: Place, reach: int = 300) -> Excerpt:
    """A place, marked, with some text on each side."""
    if place.span is None:
        return hit_passage(corpus, place)
    text, (start, end) = corpus[place.doc_id], place.span
    first = text.rfind("\n", max(start - 2 * reach, 0), max(start - reach // 2, 0)) + 1 or max(
        start - reach, 0
    )
    return passage(corpus, place.doc_id, (first, min(end + reach, len(text))), [place.span])
