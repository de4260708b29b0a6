"""Finding text whatever its whitespace and Unicode form."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ragpin.text.fold import Span, fold, occurrences

_ASCII_WIDTHS = np.array([not chr(code).isspace() for code in range(128)], np.int32)


class Folded:
    """This holds a folded text, and translates offsets to and from its source."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.text = fold(source)

    @cached_property
    def _offsets(self) -> NDArray[np.int32]:
        """Count the folded characters that precede each offset of the source."""
        codes = np.frombuffer(self.source.encode("utf-32-le"), np.uint32)
        widths = _ASCII_WIDTHS.take(codes, mode="clip")
        wide = np.flatnonzero(codes > 127)
        distinct, inverse = np.unique(codes[wide], return_inverse=True)
        widths[wide] = np.array([len(fold(chr(code))) for code in distinct.tolist()])[inverse]
        offsets = np.zeros(len(codes) + 1, np.int32)
        np.cumsum(widths, out=offsets[1:])
        return offsets

    def to_folded(self, offset: int) -> int:
        return int(self._offsets[offset])

    def to_source(self, start: int, end: int) -> Span:
        """Return the shortest source span that holds the folded characters of this span."""
        # A wider key would make NumPy convert the whole array for each search.
        first, last = self._offsets.searchsorted(np.array([start + 1, end], np.int32))
        return int(first) - 1, int(last)

    def span_of(self, needle: str, start: int) -> Span:
        """Return the source span of a folded string that stands at `start` in the folded text."""
        return self.to_source(start, start + len(needle))

    def outer(self, start: int, end: int) -> Span:
        """Return the span of `to_source`, widened by what folding dropped at both ends."""
        first, last = self._offsets.searchsorted(np.array([start, end + 1], np.int32))
        return min(int(first), self.to_source(start, end)[0]), min(int(last), len(self.source))

    def find(self, quote: str, near: int | None = None) -> list[Span]:
        """Return every source span that reads as `quote`, or only the one nearest to `near`."""
        needle = fold(quote)
        if near is None or not needle:
            return [self.span_of(needle, start) for start in occurrences(self.text, needle)]
        here = self.to_folded(min(max(near, 0), len(self.source)))
        around = self.text.rfind(needle, 0, here + len(needle) - 1), self.text.find(needle, here)
        spans = [self.span_of(needle, start) for start in around if start != -1]
        return sorted(spans, key=lambda span: abs(span[0] - near))[:1]
