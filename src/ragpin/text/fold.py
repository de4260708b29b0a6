"""Reducing text to what stays the same through rewrapping and Unicode forms."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

Span = tuple[int, int]

_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_TYPOGRAPHY = str.maketrans("‘’“”‐", "''\"\"-", _INVISIBLE)


def fold(text: str) -> str:
    """`text` without whitespace, in one Unicode form, with plain quotation marks."""
    if not text.isascii():
        text = _NON_ASCII.sub(lambda run: _decompose(run[0]), text)
    return "".join(text.split())


def plain_typography(text: str) -> str:
    return text if text.isascii() else text.translate(_TYPOGRAPHY)


@lru_cache(maxsize=4096)
def _decompose(run: str) -> str:
    return plain_typography(unicodedata.normalize("NFKD", run))


def occurrences(text: str, needle: str) -> Iterator[int]:
    at = text.find(needle) if needle else -1
    while at != -1:
        yield at
        at = text.find(needle, at + 1)
