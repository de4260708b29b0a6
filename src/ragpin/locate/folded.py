"""Finding text whatever its whitespace and Unicode form."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ragpin.text.fold import Span, fold, occurrences

_ASCII_WIDTHS = np.array([not chr(code).isspace() for code in range(128)], np.int32)


class Folded:
    """A folded text that can translate offsets to and from its source."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.text = fold(source)

    @cached_property
    def _offsets(self) -> NDArray[np.int32]:
        """For each source offset, how many folded characters precede it."""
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
        """The shortest source span that holds the folded characters from `start` to `end`."""
        # A wider key would make NumPy convert the whole array for each search.
        first, last = self._offsets.searchsorted(np.array([start + 1, end], np.int32))
        return int(first) - 1, int(last)

    def outer(self, start: int, end: int) -> Span:
        """The longest such span: it takes in what folding dropped at both ends."""
        first, last = self._offsets.searchsorted(np.array([start, end + 1], np.int32))
        return min(int(first), self.to_source(start, end)[0]), min(int(last), len(self.source))

    def find(self, quote: str, near: int | None = None) -> list[Span]:
        """Every source span that reads as `quote`, or only the one nearest to an offset."""
        needle = fold(quote)
        if near is None or not needle:
            return [self.to_source(at, at + len(needle)) for at in occurrences(self.text, needle)]
        here = self.to_folded(min(max(near, 0), len(self.source)))
        around = self.text.rfind(needle, 0, here + len(needle) - 1), self.text.find(needle, here)
        spans = [self.to_source(at, at + len(needle)) for at in around if at != -1]
        return sorted(spans, key=lambda span: abs(span[0] - near))[:1]
