"""Places where a labelled sentence may stand now, and how well their context fits."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz

from ragpin.labels.lock import Surroundings
from ragpin.labels.surroundings import CONTEXT_CHARS, landmarks_of
from ragpin.locate.folded import Folded
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.text.diff import numbers
from ragpin.text.fold import Span, fold
from ragpin.text.markup import readable

HOME_WEIGHT = 2
NEIGHBOURS_WEIGHT = 2
# Two unrelated strings agree up to about this ratio, so only what is above it counts.
CHANCE_RATIO = 50
# A prefix or suffix fits from here up.
SIDE_FLOOR = 0.7
# The lead that makes one place clearly better than another: about one sign of context.
MARGIN = 0.9
# This many unchanged characters beside a sentence show that no word was added to it.
EDGE_CHARS = 12


class Fit(NamedTuple):
    """The signs that a place is the labelled one, each from 0 to its weight."""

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
        """Whether this is clearly the better place. Split evidence is no clear win.

        A copy of a paragraph takes its inner signs along, so between two places that both have
        some, the wider context decides. The more of it the other place has, the more it takes.
        """
        lead = Fit(*(ours - theirs for ours, theirs in zip(self, other, strict=True)))
        inner = lead.prefix + lead.suffix + lead.paragraph
        outer = (lead.home, lead.heading, lead.before, lead.after)
        if self == PERFECT:
            return inner + sum(outer) >= MARGIN
        if self.sides and other.sides:
            inner /= 4
        doubt = (
            other.neighbours * bool(other.sides) / (1 if self.paragraph and other.paragraph else 2)
        )
        return inner + sum(it if it > 0 else 2 * it for it in outer) >= MARGIN + doubt


PERFECT = Fit(HOME_WEIGHT, 1, 1, 1, 1, NEIGHBOURS_WEIGHT, NEIGHBOURS_WEIGHT)


@dataclass
class Candidate:
    page: Page
    sentence: Span
    """In the page's `words`."""
    fit: Fit
    quote: Span | None = None
    """In its text; only for a sentence that changed."""
    similarity: float = 1.0

    @property
    def score(self) -> float:
        return sum(self.fit)


@dataclass(eq=False)
class Sought:
    """A quote to find again, with its surroundings folded as pages are."""

    doc_id: str
    quote: str
    old: Surroundings
    home: Page | None
    known: Container[bytes] = ()
    """Hashes of the paragraphs that stood when it was locked."""
    is_sentence: bool = True
    """False for a quote that was never locked, whose sentence is unknown."""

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
        text = page.words.text
        old, new = self.old.landmarks, landmarks_of(page, start, end)
        return Fit(
            HOME_WEIGHT * (page is self.home),
            _alike(self.prefix, text[max(start - CONTEXT_CHARS, 0) : start]),
            _alike(self.suffix, text[end : end + CONTEXT_CHARS]),
            old.heading == new.heading,
            old.paragraph == new.paragraph,
            _kept(old.before, new.before),
            _kept(old.after, new.after),
        )

    def copies(self, found: Iterable[tuple[Page, int]]) -> Iterator[Candidate]:
        """Those occurrences that are the whole sentence, with no word added at either end."""
        for page, start in found:
            end = start + len(self.sentence)
            if self._is_whole(page, start, end):
                yield Candidate(page, (start, end), self.fit(page, start, end))

    def place(self, candidate: Candidate) -> Place | None:
        """The quote in a candidate. None where it was only markup, such as a link, that changed."""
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
        text = page.words.text
        words = readable(page.words.source[slice(*page.words.to_source(start, end))])
        if start < end and numbers(words) != numbers(self.old.sentence):
            return False
        opens = text[max(start - EDGE_CHARS, 0) : start] == self.prefix[-EDGE_CHARS:]
        closes = text[end : end + EDGE_CHARS] == self.suffix[:EDGE_CHARS]
        if start == end or (opens and closes):
            return True
        first, last = page.to_words(page.sentence_around(page.words.to_source(start, end)))
        return (opens or first == start) and (closes or last == end)


def _alike(old: str, new: str) -> float:
    return max(fuzz.ratio(old, new) - CHANCE_RATIO, 0) / (100 - CHANCE_RATIO)


def _kept(old: tuple[str, ...], new: tuple[str, ...]) -> float:
    if old == new:
        return NEIGHBOURS_WEIGHT
    return NEIGHBOURS_WEIGHT * len(set(old) & set(new)) / max(len(old), len(new))
