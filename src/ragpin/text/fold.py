"""Reducing text to what stays the same through rewrapping and Unicode forms."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

Span = tuple[int, int]
"""A span is the start and end of a part of a text, as in `text[start:end]`."""

_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_TYPOGRAPHY = str.maketrans("‘’“”‐", "''\"\"-", _INVISIBLE)


def fold(text: str) -> str:
    """Return the text without whitespace, in one Unicode form, with plain quotation marks."""
    if not text.isascii():
        text = _NON_ASCII.sub(lambda run: _decompose(run[0]), text)
    return "".join(text.split())


def plain_typography(text: str) -> str:
    """Make quotation marks and hyphens plain, and drop invisible characters."""
    return text if text.isascii() else text.translate(_TYPOGRAPHY)


@lru_cache(maxsize=4096)
def _decompose(run: str) -> str:
    return plain_typography(unicodedata.normalize("NFKD", run))


def occurrences(text: str, needle: str) -> Iterator[int]:
    """Yield each offset at which `needle` starts, even where two occurrences overlap."""
    start = text.find(needle) if needle else -1
    while start != -1:
        yield start
        start = text.find(needle, start + 1)
