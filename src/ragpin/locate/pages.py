"""A document, prepared for finding text in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise

from xxhash import xxh32_digest

from ragpin.locate.folded import Folded
from ragpin.text.digest import digest
from ragpin.text.fold import Span, fold, occurrences
from ragpin.text.markup import blank_markup, readable
from ragpin.text.phrases import contains, simplify
from ragpin.text.sentences import PARAGRAPH_BREAK, sentences

# In text with no sentence breaks, this much on each side of a quote counts as its sentence.
SENTENCE_REACH = 600

_BREAK_AT_HYPHEN = re.compile(r"-(?<=[^\W\d]-)\n\s*")
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+\S.*|^\S.*\n(?:={3,}|-{3,}|~{3,})[ \t]*$", re.MULTILINE)


class Page:
    """A page is a document with the views of it that searches need, each made on first use.

    `text` is the document itself, `literal` is that text folded, and `words` is it folded without
    its markup. Offsets count in `text`, except that a span named `words` counts in that view.
    """

    def __init__(self, doc_id: str, text: str) -> None:
        self.doc_id = doc_id
        self.text = text

    @cached_property
    def hash(self) -> str:
        return digest(self.text)

    @cached_property
    def unwrapped_hash(self) -> str:
        """This hash stays the same when only the line breaks and the indentation change."""
        return digest(" ".join(_BREAK_AT_HYPHEN.sub("-", self.text).split()))

    @cached_property
    def literal(self) -> Folded:
        return Folded(self.text)

    @cached_property
    def words(self) -> Folded:
        return Folded(blank_markup(self.text))

    def find_exact(self, text: str) -> list[Span]:
        """Return every span that is this text, character for character."""
        return [(start, start + len(text)) for start in occurrences(self.text, text)]

    def find(self, quote: str, near: int | None = None) -> list[Span]:
        """Return where a quote may be meant: the occurrence nearest to `near`, or else all."""
        is_trimmed = quote == quote.strip()
        if near is not None and near >= 0 and is_trimmed and self.text.startswith(quote, near):
            return [(near, near + len(quote))]
        # A quote that was copied from the rendered page has no markup.
        spans = self.literal.find(quote, near) or self.words.find(quote, near)
        return [span for span in spans if not any(map(self.inside_word, span))] or spans

    def mentions(self, phrase: str) -> bool:
        """Tell whether the page says a phrase, in any case, with or without its markup."""
        return any(contains(text, phrase) for text in self._simplified)

    def paragraph_of(self, words: Span) -> range:
        """Return the offsets in `words` of the paragraphs that a span touches, with both ends."""
        first, last = self.paragraphs_touched(words)
        return range(self.paragraph_edges[first], self.paragraph_edges[last] + 1)

    def paragraph_hashes(self, words: Span | None = None) -> bytes:
        """Return four bytes for each paragraph, or for each one that these words touch."""
        first, last = self.paragraphs_touched(words or (0, len(self.words.text)))
        spans = pairwise(self.paragraph_edges[first : last + 1])
        return b"".join(xxh32_digest(self.words.text[start:end].encode()) for start, end in spans)

    def inside_word(self, offset: int) -> bool:
        """Tell whether a cut at this offset would split a word."""
        return 0 < offset < len(self.text) and self.text[offset - 1 : offset + 1].isalnum()

    def to_words(self, span: Span) -> Span:
        """Translate a span of `text` into one of `words`."""
        return self.words.to_folded(span[0]), self.words.to_folded(span[1])

    def sentence_around(self, span: Span) -> Span:
        """Widen a span to the sentences that it touches."""
        start, end = span
        first = max(self.paragraph_at(start)[0], start - SENTENCE_REACH)
        last = min(self.paragraph_at(end - 1)[1], end + SENTENCE_REACH)
        nearby = sentences(self.text, first, last)
        touched = [(opens, closes) for opens, closes in nearby if opens < end and closes > start]
        return (min(touched[0][0], start), max(touched[-1][1], end)) if touched else span

    def paragraphs_touched(self, words: Span) -> Span:
        """Return the positions in `paragraph_edges` of the edges around these words."""
        edges = self.paragraph_edges
        return bisect_right(edges, words[0]) - 1, bisect_left(edges, words[1])

    def paragraph_at(self, offset: int) -> Span:
        """Return the span of the paragraph at an offset, with the blank line after it."""
        after = bisect_right(self._breaks, offset, hi=len(self._breaks) - 1)
        return self._breaks[after - 1], self._breaks[after]

    @cached_property
    def _simplified(self) -> tuple[str, str]:
        return simplify(self.text), simplify(readable(self.words.source))

    @cached_property
    def _breaks(self) -> list[int]:
        return [0, *(gap.end() for gap in PARAGRAPH_BREAK.finditer(self.text)), len(self.text)]

    @cached_property
    def paragraph_edges(self) -> list[int]:
        """Return the offsets in `words` between paragraphs. One of markup alone has no extent."""
        return list(dict.fromkeys(map(self.words.to_folded, self._breaks)))

    @cached_property
    def headings(self) -> list[tuple[int, str]]:
        """Return each heading's offset in `words`, and its hash."""
        source = self.words.source
        return [
            (self.words.to_folded(line.start()), short_hash(fold(source[slice(*line.span())])))
            for line in _HEADING.finditer(self.text)
        ]


def short_hash(text: str) -> str:
    return digest(text)[:5] if text else ""


def pages_of(corpus: Mapping[str, str]) -> dict[str, Page]:
    return {doc_id: Page(doc_id, text) for doc_id, text in corpus.items()}
