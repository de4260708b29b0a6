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


class PassageView(msgspec.Struct):
    doc_id: str
    start: int
    end: int
    blocks: list[list[tuple[int, str, bool]]]
    """A block is a list of pieces: an offset, the text, and whether it is marked."""


class Selection(msgspec.Struct):
    """The text that a person selected on the page."""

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
) -> PassageView:
    """Return a span of a document, or all of it, cut at the edges of blocks and marks."""
    if doc_id not in corpus:
        raise UserError(f"There is no document {doc_id!r}.{suggestion(doc_id, corpus)}")
    text, marks = corpus[doc_id], list(marks)
    start, end = span or (0, len(text))
    cuts = [start]
    while end - cuts[-1] > 2 * BLOCK_CHARS:
        earliest = cuts[-1] + BLOCK_CHARS
        breaks = (text.find(space, earliest, earliest + BLOCK_CHARS) for space in "\n ")
        cuts.append(next((offset + 1 for offset in breaks if offset != -1), earliest))

    def piece(left: int, right: int) -> tuple[int, str, bool]:
        return left, text[left:right], any(mark[0] <= left < mark[1] for mark in marks)

    blocks = []
    for first, last in pairwise([*cuts, end]):
        inside = {edge for mark in marks for edge in mark if first < edge < last}
        blocks.append([piece(*edges) for edges in pairwise(sorted({first, last, *inside}))])
    return PassageView(doc_id, start, end, blocks)


def hit_passage(corpus: Corpus, hit: Place) -> PassageView:
    start, end = hit.span or (0, len(corpus[hit.doc_id]))
    return passage(corpus, hit.doc_id, (start, min(end, start + LONGEST_HIT)))


def around(corpus: Corpus, place: Place, reach: int = 300) -> PassageView:
    """Return a place, marked, with some text on each side."""
    if place.span is None:
        return hit_passage(corpus, place)
    text, (start, end) = corpus[place.doc_id], place.span
    line_start = text.rfind("\n", max(start - 2 * reach, 0), max(start - reach // 2, 0)) + 1
    first = line_start or max(start - reach, 0)
    return passage(corpus, place.doc_id, (first, min(end + reach, len(text))), [place.span])
