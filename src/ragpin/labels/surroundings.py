"""Describing what stands around a quote, so that it can be found again."""

import re
from bisect import bisect_right
from itertools import pairwise

from ragpin.labels.lock import Landmarks, Surroundings
from ragpin.locate.pages import SENTENCE_REACH, Page, short_hash
from ragpin.text.diff import negations
from ragpin.text.fold import Span, fold
from ragpin.text.markup import readable

CONTEXT_CHARS = 48
NEIGHBOURS = 3
LIST_REACH = 2000
_TABLE_HEADER = re.compile(r"^(.*\|.*)\n[ \t>]*(?=.*\|)[|: \t]*-[-|: \t]*$", re.MULTILINE)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s|  ")


def surroundings_of(page: Page, quote: Span) -> Surroundings:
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
    """Of a sentence, given by its offsets in `words`."""
    text, edges = page.words.text, page.paragraph_edges
    first, last = page.paragraphs_touched((start, end))
    heading = bisect_right(page.headings, start, key=lambda found: found[0]) - 1
    rest = text[max(edges[first], start - SENTENCE_REACH) : start]
    rest += text[end : min(edges[last], end + SENTENCE_REACH)]
    before = pairwise(edges[max(first - NEIGHBOURS, 0) : first + 1])
    after = pairwise(edges[last : last + NEIGHBOURS + 1])
    return Landmarks(
        page.headings[heading][1] if heading >= 0 else "",
        short_hash(rest),
        tuple(
            short_hash(text[max(opens, closes - CONTEXT_CHARS) : closes])
            for opens, closes in before
        ),
        tuple(
            short_hash(text[opens : min(closes, opens + CONTEXT_CHARS)]) for opens, closes in after
        ),
        short_hash(_lead(page, page.words.to_source(start, end)[0])) if start < end else "",
    )


def _lead(page: Page, offset: int) -> str:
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
