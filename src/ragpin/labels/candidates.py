"""Places where a labelled sentence may stand now, and how well their context fits.

A `Selector` describes the quote as it was. Each place that has its sentence, or a close match, is a
`Candidate`, whose `Fit` compares the context there with the old one. Text is compared in a page's
`words`: without markup, and folded, so that layout and typography make no difference.
"""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz

from ragpin.labels.lock import Anchor, Rivals, Surroundings
from ragpin.labels.surroundings import CONTEXT_CHARS, landmarks_of
from ragpin.locate.folded import Folded
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.text.diff import numbers
from ragpin.text.fold import Span, fold
from ragpin.text.markup import readable

HOME_WEIGHT = 2
NEIGHBOURS_WEIGHT = 2
"""A copied paragraph brings neither its document nor its neighbours along, so they count double."""
CHANCE_RATIO = 50
"""Two unrelated strings agree up to about this percentage, so only what is above it counts."""
SIDE_FLOOR = 0.7
"""A prefix or suffix with a small edit still fits. This score means that 85% of it agrees."""
MARGIN = 0.9
"""Of two places, one is clearly better when it leads by about one whole sign, such as a heading."""
EDGE_CHARS = 12
"""This many unchanged characters beside a sentence show that no word was added to it."""


class Fit(NamedTuple):
    """A fit holds the signs that a place is the labelled one, each from 0 to its weight.

    `home` says that it is in the label's own document. `prefix` and `suffix`, its two sides, score
    the characters next to the sentence. `heading` says that it has the same heading, `paragraph`
    that the rest of its paragraph is the same. `before` and `after`, its neighbours, score the
    nearest paragraphs.
    """

    home: float
    prefix: float
    suffix: float
    heading: float
    paragraph: float
    before: float
    after: float

    @property
    def prefix_fits(self) -> bool:
        return self.prefix >= SIDE_FLOOR

    @property
    def suffix_fits(self) -> bool:
        return self.suffix >= SIDE_FLOOR

    @property
    def sides(self) -> int:
        return self.prefix_fits + self.suffix_fits

    @property
    def neighbours(self) -> float:
        return self.before + self.after

    def beats(self, other: "Fit") -> bool:
        """Tell whether this is clearly the better place. Split evidence is no clear win.

        The inner signs are the two sides and the paragraph; the outer ones are home, the heading
        and the neighbours. A copy of a paragraph takes the inner signs along. So where both places
        have a side that fits, those count a quarter, and the outer signs decide. An outer sign that
        favours the other place counts double. If a side of the other place fits, its neighbours
        raise the lead that is needed: by their score if both have the old paragraph, else by half.
        """
        lead = Fit(*(ours - theirs for ours, theirs in zip(self, other, strict=True)))
        inner = lead.prefix + lead.suffix + lead.paragraph
        outer = (lead.home, lead.heading, lead.before, lead.after)
        if self == PERFECT:
            return inner + sum(outer) >= MARGIN
        if self.sides and other.sides:
            inner /= 4
        doubt = other.neighbours if other.sides else 0
        if not (self.paragraph and other.paragraph):
            doubt /= 2
        return inner + sum(sign if sign > 0 else 2 * sign for sign in outer) >= MARGIN + doubt


PERFECT = Fit(HOME_WEIGHT, 1, 1, 1, 1, NEIGHBOURS_WEIGHT, NEIGHBOURS_WEIGHT)


@dataclass
class Candidate:
    """A candidate is an exact copy of the sentence or, with a lower similarity, a close match."""

    page: Page
    sentence: Span
    """These offsets count in the page's `words`."""
    fit: Fit
    quote: Span | None = None
    """Only a close match has this: the proposed quote's offsets in the page's text."""
    similarity: float = 1.0

    @property
    def score(self) -> float:
        return sum(self.fit)


@dataclass(eq=False)
class Selector:
    """A selector describes a quote by its text and context, as in the W3C's web annotations."""

    doc_id: str
    quote: str
    old: Surroundings
    home: Page | None
    """This is the label's own document, or its successor after a rename."""
    known: Container[bytes] = ()
    """These are the hashes of the paragraphs that already stood when the label was locked."""
    anchor: Anchor | None = None
    """A quote that was never locked has none, and its sentence is unknown."""

    @property
    def rivals(self) -> Rivals | None:
        return self.anchor.rivals if self.anchor else None

    @cached_property
    def sentence(self) -> str:
        return fold(self.old.sentence)

    @cached_property
    def prefix(self) -> str:
        return fold(self.old.prefix)

    @cached_property
    def suffix(self) -> str:
        return fold(self.old.suffix)

    def fit(self, page: Page, start: int, end: int) -> Fit:
        """Compare the context of these offsets in the page's `words` with the old context."""
        text = page.words.text
        old, new = self.old.landmarks, landmarks_of(page, start, end)
        return Fit(
            HOME_WEIGHT if page is self.home else 0,
            _alike(self.prefix, text[max(start - CONTEXT_CHARS, 0) : start]),
            _alike(self.suffix, text[end : end + CONTEXT_CHARS]),
            old.heading == new.heading,
            old.paragraph == new.paragraph,
            _kept(old.before, new.before),
            _kept(old.after, new.after),
        )

    def copies(self, found: Iterable[tuple[Page, int]]) -> Iterator[Candidate]:
        """Yield the occurrences that are the whole sentence, with no word added at either end."""
        for page, start in found:
            end = start + len(self.sentence)
            if self._is_whole(page, start, end):
                yield Candidate(page, (start, end), self.fit(page, start, end))

    def place(self, candidate: Candidate) -> Place | None:
        """Return the quote's place in a candidate, or None if it was all markup, which changed."""
        page, (start, end) = candidate.page, candidate.sentence
        if candidate.quote:
            return Place(page.doc_id, *candidate.quote)
        wanted = start + self.old.at[0], start + self.old.at[1]
        first, last = page.words.outer(start, end)
        for opens, closes in Folded(page.text[first:last]).find(self.quote):
            if page.to_words((first + opens, first + closes)) == wanted:
                return Place(page.doc_id, first + opens, first + closes)
        return Place(page.doc_id, *page.words.to_source(*wanted)) if wanted[0] < wanted[1] else None

    def _is_whole(self, page: Page, start: int, end: int) -> bool:
        """Rule out "106" for "10⁶", which fold alike, and a sentence that grew at either end."""
        text = page.words.text
        words = readable(page.words.source[slice(*page.words.to_source(start, end))])
        if start < end and numbers(words) != numbers(self.old.sentence):
            return False
        same_before = text[max(start - EDGE_CHARS, 0) : start] == self.prefix[-EDGE_CHARS:]
        same_after = text[end : end + EDGE_CHARS] == self.suffix[:EDGE_CHARS]
        if start == end or (same_before and same_after):
            return True
        first, last = page.to_words(page.sentence_around(page.words.to_source(start, end)))
        return (same_before or first == start) and (same_after or last == end)


def _alike(old: str, new: str) -> float:
    return max(fuzz.ratio(old, new) - CHANCE_RATIO, 0) / (100 - CHANCE_RATIO)


def _kept(old: tuple[str, ...], new: tuple[str, ...]) -> float:
    """Score the share of the neighbouring paragraphs that are still the same."""
    if old == new:
        return NEIGHBOURS_WEIGHT
    return NEIGHBOURS_WEIGHT * len(set(old) & set(new)) / max(len(old), len(new))
