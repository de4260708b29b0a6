"""Describing what stands around a quote, so that it can be found again."""

import re
from bisect import bisect_right
from itertools import pairwise

from ragpin.labels.lock import Landmarks, Surroundings
from ragpin.locate.pages import SENTENCE_REACH, Page, short_hash
from ragpin.locate.place import Place
from ragpin.text.diff import negations
from ragpin.text.fold import Span, fold
from ragpin.text.markup import readable

CONTEXT_CHARS = 48
"""This many folded characters on each side of a sentence are its prefix and its suffix."""
NEIGHBOURS = 3
"""This many paragraphs on each side are hashed, so that one inserted paragraph leaves a match."""
LIST_REACH = 2000
"""The line that introduces a list is looked for this many characters before an item."""
_TABLE_HEADER = re.compile(r"^(.*\|.*)\n[ \t>]*(?=.*\|)[|: \t]*-[-|: \t]*$", re.MULTILINE)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s|  ")


def quote_at(pages: dict[str, Page], place: Place) -> str | None:
    """Return the text at a place, or None for a whole document."""
    return pages[place.doc_id].text[slice(*place.span)] if place.span else None


def surroundings_of(page: Page, quote: Span) -> Surroundings:
    """Describe the context of a quote, which is given by its offsets in the page's text."""
    sentence = page.sentence_around(quote)
    start, end = page.to_words(sentence)
    first, last = page.to_words(quote)
    return Surroundings(
        readable(page.words.source[slice(*sentence)]),
        (first - start, last - start),
        _readable(page, max(start - CONTEXT_CHARS, 0), start),
        _readable(page, end, min(end + CONTEXT_CHARS, len(page.words.text))),
        landmarks_of(page, start, end),
    )


def landmarks_of(page: Page, start: int, end: int) -> Landmarks:
    """Hash the wider context of a sentence, which is given by its offsets in `words`."""
    text, edges = page.words.text, page.paragraph_edges
    first, last = page.paragraphs_touched((start, end))
    heading = bisect_right(page.headings, start, key=lambda found: found[0]) - 1
    rest = text[max(edges[first], start - SENTENCE_REACH) : start]
    rest += text[end : min(edges[last], end + SENTENCE_REACH)]
    above = pairwise(edges[max(first - NEIGHBOURS, 0) : first + 1])
    below = pairwise(edges[last : last + NEIGHBOURS + 1])
    endings = (text[max(opens, closes - CONTEXT_CHARS) : closes] for opens, closes in above)
    openings = (text[opens : min(closes, opens + CONTEXT_CHARS)] for opens, closes in below)
    return Landmarks(
        page.headings[heading][1] if heading >= 0 else "",
        short_hash(rest),
        tuple(map(short_hash, endings)),
        tuple(map(short_hash, openings)),
        short_hash(_lead(page, page.words.to_source(start, end)[0])) if start < end else "",
    )


def _lead(page: Page, offset: int) -> str:
    """Return a table row's header, or the negations that introduce a list, as in "Never do:"."""
    opens = page.paragraph_at(offset)[0]
    if (header := _TABLE_HEADER.search(page.text, opens, offset)) and "|" in _line(page, offset):
        return fold(page.words.source[slice(*header.span(1))])
    if _LIST_ITEM.match(_line(page, offset)):
        for line in reversed(page.text[max(offset - LIST_REACH, 0) : offset].split("\n")[:-1]):
            if line.strip() and not _LIST_ITEM.match(line):
                last_sentence = line.rpartition(". ")[2]
                return " ".join(negations(last_sentence)) if line.rstrip().endswith(":") else ""
    return ""


def _line(page: Page, offset: int) -> str:
    start = page.text.rfind("\n", max(offset - LIST_REACH, 0), offset) + 1
    return page.text[start : start + LIST_REACH].partition("\n")[0]


def _readable(page: Page, start: int, end: int) -> str:
    if start >= end:
        return ""
    return readable(page.words.source[slice(*page.words.to_source(start, end))])


def sentence_at(pages: dict[str, Page], place: Place) -> str:
    """Return what a place says, in any layout: its sentence, and the hash of what introduces it."""
    if place.span is None:
        return ""
    around = surroundings_of(pages[place.doc_id], place.span)
    return fold(around.sentence) + around.landmarks.lead
