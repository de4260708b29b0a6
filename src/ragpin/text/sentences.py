"""Paragraphs and sentences as offsets, in any script."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from ragpin.text.fold import Span

PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
_PARAGRAPH = re.compile(r"\S(?:(?:.*+\n(?=[^\S\n]*+\S))*+.*\S)?")

# A line break alone ends nothing, since text gets rewrapped. It does before a list item, and on
# either side of a heading, a table row or a code fence.
_BREAK = re.compile(
    r"""
      \n (?= [^\S\n]* (?:>[ >]*)? (?: \n | [-*+•]\s | ・ | \d{1,3}[.)]\s | \#{1,6}\s | \| | ``` ) )
    | (?P<stop> [.!?…] ) ["'’”»)\]*_]* (?= \s+ (?P<next> \S ) )
    | [。！？؟۔।॥።։။។]+ [」』”’）"]*
    """,
    re.VERBOSE,
)
_WHOLE_LINE = re.compile(r"^[ \t>]*(?:(?:#{1,6}\s|\||```|:::|!!! |\[!).*|[-=~]{3,}$)", re.MULTILINE)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[^\W\d]|al|approx|ca|cf|Co|Corp|Dr|Eq|etc|excl|Figs?|Inc|incl|Jr|Ltd|max|min|Mrs?|Ms"
    r"|No|pp|Prof|Ref|Sec|St|vol|vs|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)|^\s*\d{1,3})\Z",
    re.MULTILINE,
)
# A word this long before a full stop is not an abbreviation, even if a small letter follows.
_LONG_WORD = re.compile(r"[^\W\d]{7}\Z")
_ROW_REACH = 300


def trim(text: str, start: int, end: int) -> Span:
    """Return the span without the whitespace at its ends."""
    while start < end and text[start].isspace():
        start += 1
    while end > start and text[end - 1].isspace():
        end -= 1
    return start, end


def paragraphs(text: str) -> Iterator[Span]:
    return (found.span() for found in _PARAGRAPH.finditer(text))


def sentences(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """Yield sentences, list items, headings and table rows. When in doubt, do not split."""
    end = len(text) if end is None else end
    edges = [edge for line in _WHOLE_LINE.finditer(text, start, end) for edge in line.span()]
    cuts = {start, end, *edges}
    for found in _BREAK.finditer(text, start, end):
        inside_line = bisect_right(edges, found.start()) % 2
        if not inside_line and (not found["stop"] or _ends_sentence(text, found)):
            cuts.add(found.end())
    spans = (trim(text, *span) for span in pairwise(sorted(cuts)))
    return ((first, last) for first, last in spans if first < last)


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    offset = stop.start()
    before = text[max(offset - _ROW_REACH, 0) : offset].rpartition("\n")[2]
    after = text[offset : offset + _ROW_REACH].partition("\n")[0]
    if " | " in before + after:  # a table row with no outer bars
        return False
    if stop["next"].islower() and not _LONG_WORD.search(before[-7:]):
        return before.endswith(" ")  # tokenised text, as in "it ends . the next"
    return stop["stop"] != "." or not _ABBREVIATION.search(text, max(offset - 8, 0), offset)
