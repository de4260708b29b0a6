"""Documents as anchors see them: their words, without markup or layout."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import pairwise

from xxhash import xxh32_digest

from ragpin.corpus.readers import Corpus
from ragpin.labels.lock import Landmarks, Surroundings
from ragpin.text.diff import negations
from ragpin.text.digest import digest
from ragpin.text.fold import Folded, Span, fold
from ragpin.text.markup import blank_markup, readable
from ragpin.text.phrases import contains, simplify
from ragpin.text.sentences import PARAGRAPH_BREAK, sentences

CONTEXT_CHARS = 48
NEIGHBOURS = 3
LIST_REACH = 2000
# In text with no sentence breaks, this much on each side of a quote counts as its sentence.
SENTENCE_REACH = 600

_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+\S.*|^\S.*\n(?:={3,}|-{3,}|~{3,})[ \t]*$", re.MULTILINE)
_TABLE_HEADER = re.compile(r"^(.*\|.*)\n[ \t>]*(?=.*\|)[|: \t]*-[-|: \t]*$", re.MULTILINE)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s|  ")


class Page:
    def __init__(self, doc_id: str, text: str) -> None:
        self.doc_id = doc_id
        self.text = text

    @cached_property
    def hash(self) -> str:
        return digest(self.text)

    @cached_property
    def literal(self) -> Folded:
        return Folded(self.text)

    @cached_property
    def words(self) -> Folded:
        return Folded(blank_markup(self.text))

    def find(self, quote: str, near: int | None = None) -> list[Span]:
        """Where the quote may be meant: the occurrence nearest to `near`, or else all of them."""
        if near is not None and near >= 0 and quote == quote.strip():  # noqa: SIM102
            if self.text.startswith(quote, near):
                return [(near, near + len(quote))]
        # A quote that was copied from the rendered page has no markup.
        spans = self.literal.find(quote, near) or self.words.find(quote, near)
        return [span for span in spans if not any(map(self.inside_word, span))] or spans

    def mentions(self, phrase: str) -> bool:
        return any(contains(text, phrase) for text in self._simplified)

    def paragraph_of(self, words: Span) -> range:
        """The offsets in `words` of the paragraphs that these touch, with both ends."""
        first, last = self._paragraphs_touched(words)
        return range(self._paragraph_edges[first], self._paragraph_edges[last] + 1)

    def paragraph_hashes(self, words: Span | None = None) -> bytes:
        """Of all paragraphs, or of those that these words touch."""
        first, last = self._paragraphs_touched(words or (0, len(self.words.text)))
        spans = pairwise(self._paragraph_edges[first : last + 1])
        return b"".join(xxh32_digest(self.words.text[start:end].encode()) for start, end in spans)

    def inside_word(self, offset: int) -> bool:
        return 0 < offset < len(self.text) and self.text[offset - 1 : offset + 1].isalnum()

    def to_words(self, span: Span) -> Span:
        return self.words.to_folded(span[0]), self.words.to_folded(span[1])

    def sentence_around(self, span: Span) -> Span:
        """The sentences that a span touches."""
        start, end = span
        first = max(self._paragraph(start)[0], start - SENTENCE_REACH)
        last = min(self._paragraph(end - 1)[1], end + SENTENCE_REACH)
        touched = [at for at in sentences(self.text, first, last) if at[0] < end and at[1] > start]
        return (min(touched[0][0], start), max(touched[-1][1], end)) if touched else span

    def surroundings(self, quote: Span) -> Surroundings:
        sentence = self.sentence_around(quote)
        start, end = self.to_words(sentence)
        first, last = self.to_words(quote)
        return Surroundings(
            readable(self.words.source[slice(*sentence)]),
            (first - start, last - start),
            self._readable(max(start - CONTEXT_CHARS, 0), start),
            self._readable(end, min(end + CONTEXT_CHARS, len(self.words.text))),
            self.landmarks(start, end),
        )

    def landmarks(self, start: int, end: int) -> Landmarks:
        """Of a sentence, given by its offsets in `words`."""
        text, edges = self.words.text, self._paragraph_edges
        first, last = self._paragraphs_touched((start, end))
        heading = bisect_right(self.headings, start, key=lambda found: found[0]) - 1
        rest = text[max(edges[first], start - SENTENCE_REACH) : start]
        rest += text[end : min(edges[last], end + SENTENCE_REACH)]
        before = pairwise(edges[max(first - NEIGHBOURS, 0) : first + 1])
        after = pairwise(edges[last : last + NEIGHBOURS + 1])
        return Landmarks(
            self.headings[heading][1] if heading >= 0 else "",
            _mark(rest),
            tuple(
                _mark(text[max(opens, closes - CONTEXT_CHARS) : closes]) for opens, closes in before
            ),
            tuple(
                _mark(text[opens : min(closes, opens + CONTEXT_CHARS)]) for opens, closes in after
            ),
            _mark(self._lead(self.words.to_source(start, end)[0])) if start < end else "",
        )

    def _lead(self, offset: int) -> str:
        opens = self._paragraph(offset)[0]
        if (header := _TABLE_HEADER.search(self.text, opens, offset)) and "|" in self._line(offset):
            return fold(self.words.source[slice(*header.span(1))])
        if _LIST_ITEM.match(self._line(offset)):
            for line in reversed(self.text[max(offset - LIST_REACH, 0) : offset].split("\n")[:-1]):
                if line.strip() and not _LIST_ITEM.match(line):
                    last_sentence = line.rpartition(". ")[2]
                    return " ".join(negations(last_sentence)) if line.rstrip().endswith(":") else ""
        return ""

    def _line(self, offset: int) -> str:
        start = self.text.rfind("\n", max(offset - LIST_REACH, 0), offset) + 1
        return self.text[start : start + LIST_REACH].partition("\n")[0]

    def _paragraphs_touched(self, words: Span) -> Span:
        """Positions in `_paragraph_edges`."""
        edges = self._paragraph_edges
        return bisect_right(edges, words[0]) - 1, bisect_left(edges, words[1])

    def _readable(self, start: int, end: int) -> str:
        if start >= end:
            return ""
        return readable(self.words.source[slice(*self.words.to_source(start, end))])

    def _paragraph(self, offset: int) -> Span:
        after = bisect_right(self._breaks, offset, hi=len(self._breaks) - 1)
        return self._breaks[after - 1], self._breaks[after]

    @cached_property
    def _simplified(self) -> tuple[str, str]:
        return simplify(self.text), simplify(readable(self.words.source))

    @cached_property
    def _breaks(self) -> list[int]:
        return [0, *(gap.end() for gap in PARAGRAPH_BREAK.finditer(self.text)), len(self.text)]

    @cached_property
    def _paragraph_edges(self) -> list[int]:
        """In `words`, where paragraphs that are only markup have no extent."""
        return list(dict.fromkeys(map(self.words.to_folded, self._breaks)))

    @cached_property
    def headings(self) -> list[tuple[int, str]]:
        """Each one's offset in `words`, and its hash."""
        source = self.words.source
        return [
            (self.words.to_folded(at.start()), _mark(fold(source[slice(*at.span())])))
            for at in _HEADING.finditer(self.text)
        ]


def _mark(text: str) -> str:
    return digest(text)[:5] if text else ""


def pages_of(corpus: Corpus) -> dict[str, Page]:
    return {doc_id: Page(doc_id, text) for doc_id, text in corpus.items()}
