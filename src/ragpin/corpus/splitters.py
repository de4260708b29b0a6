"""Where to cut a text. Every splitter yields offsets, so a chunk is `text[start:end]`."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from ragpin.text.fold import Span
from ragpin.text.sentences import trim

# Breaks go from the strongest to the weakest, each with how much of it stays in the chunk.
_SEPARATORS = [
    (separator, len(separator.rstrip()))
    for separator in ("\n\n", ".\n", "\n", ". ", "。", "। ", "? ", "! ", "؟ ", "，", " ")
]
# A strong break is passed over when it would leave a chunk under this share of the size.
_LEAST_FILL = 0.5
_WORD_START = re.compile(r"(?<=\s)\S")
_HEADING_OR_FENCE = re.compile(r"^ {0,3}(?:(?P<fence>`{3,}|~{3,})(?P<info>.*)|#{1,6}[ \t].*)", re.M)


def document(text: str, size: int, overlap: int) -> Iterator[Span]:
    """Make one chunk of the whole text."""
    start, end = trim(text, 0, len(text))
    if start < end:
        yield start, end


def fixed(text: str, size: int, overlap: int) -> Iterator[Span]:
    """Cut at every `size` characters, whatever stands there."""
    for start in range(0, max(len(text) - overlap, 1), size - overlap):
        end = min(start + size, len(text))
        if text[start:end].strip():
            yield start, end


def recursive(text: str, size: int, overlap: int) -> Iterator[Span]:
    """Fill each chunk up to the strongest break near its end: paragraph, line, sentence, word."""
    return _fill(text, 0, len(text), size, overlap)


def markdown(text: str, size: int, overlap: int) -> Iterator[Span]:
    """Make a chunk of each section. A section over the size is split like any other text."""
    for start, end in pairwise([0, *_section_starts(text), len(text)]):
        yield from _fill(text, start, end, size, overlap)


def _fill(text: str, start: int, stop: int, size: int, overlap: int) -> Iterator[Span]:
    start, stop = trim(text, start, stop)
    least = max(int(size * _LEAST_FILL), overlap + 1)
    covered = start
    while stop - start > size:
        limit = start + size
        for separator, kept in _SEPARATORS:
            cut = text.rfind(separator, start + least, limit + len(separator) - kept)
            if cut != -1:
                cut += kept
                break
        else:
            cut = limit
            while cut > start + least and unicodedata.category(text[cut])[0] == "M":
                cut -= 1  # keep a letter and its marks together
        end = cut
        while text[end - 1].isspace():
            end -= 1
        if end > covered:
            yield start, end
            covered = end
        start = cut
        if overlap:
            word = _WORD_START.search(text, cut - overlap, cut)
            start = word.start() if word else cut - overlap
        while text[start].isspace():
            start += 1
    if start < stop:
        yield start, stop


def _section_starts(text: str) -> Iterator[int]:
    """Yield where headings start, outside code. One that directly follows another stays with it."""
    fence, heading_end = "", None
    for line in _HEADING_OR_FENCE.finditer(text):
        if marks := line["fence"]:
            if not fence:
                fence = "" if "`" in line["info"] else marks
            elif marks.startswith(fence) and not line["info"].strip():
                fence = ""
        elif not fence:
            if heading_end is None or text[heading_end : line.start()].strip():
                yield line.start()
            heading_end = line.end()
