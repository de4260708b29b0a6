"""Finding the offsets of the pieces that a splitter cut from a text.

Pieces come in reading order and may overlap. They are placed as early as that order allows, and
then as late. If the two agree, there is one answer. If not, the text repeats itself, and the
splitter is asked to cut a text of the same shape in which nothing does. Failing that, the pieces
are laid out so as to leave no gap.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from ragpin.errors import UserError
from ragpin.locate.folded import Folded
from ragpin.text.fold import Span, fold
from ragpin.text.wording import excerpt

_DISGUISE_FIRST, _DISGUISE_COUNT = 0x20000, 42_000  # letters that ordinary text does not have

Split = Callable[[str], Iterable[str]]


def locate_pieces(text: str, pieces: list[str], split: Split) -> list[Span]:
    """Return the span of each piece that is not blank. `split` is what cut the pieces."""
    folded, needles = Folded(text), list(filter(None, map(fold, pieces)))
    starts = _earliest(folded.text, needles)
    if starts is None:  # not in reading order, as with parent and child chunks
        return [_anywhere(folded, needle) for needle in needles]
    latest = _latest(folded.text, needles)
    if starts != latest:
        if exact := _through_disguise(text, needles, split):
            return exact
        starts = _without_gaps(folded.text, needles, starts, latest)
    return list(map(folded.span_of, needles, starts))


def _earliest(text: str, needles: list[str]) -> list[int] | None:
    """Return the earliest start of each needle, or None if they are not in order.

    A needle neither starts nor ends before the previous one, and does not have the same span.
    """
    starts, start, end = [], 0, 0
    for needle in needles:
        first = start + 1 if len(needle) == end - start else max(start, end - len(needle))
        if (start := text.find(needle, first)) == -1:
            return None
        starts.append(start)
        end = start + len(needle)
    return starts


def _latest(text: str, needles: list[str]) -> list[int]:
    """Return the latest start of each needle, which is the earliest when read backward."""
    backward = _earliest(text[::-1], [needle[::-1] for needle in reversed(needles)]) or []
    ends = [len(text) - start for start in reversed(backward)]
    return [end - len(needle) for end, needle in zip(ends, needles, strict=True)]


def _anywhere(folded: Folded, needle: str) -> Span:
    if (start := folded.text.find(needle)) == -1:
        raise UserError(
            f"the chunk {excerpt(needle)!r} is not in the document. A chunk must be a piece of the "
            "text, with nothing added."
        )
    return folded.span_of(needle, start)


def _through_disguise(text: str, needles: list[str], split: Split) -> list[Span]:
    """Split a text of the same shape in which nothing repeats, and return those spans if they fit.

    A splitter that counts characters cuts both alike, which its first answer then confirms.
    """
    letters = np.flatnonzero(np.fromiter(map(str.isalnum, text), bool, len(text)))
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).copy()
    codes[letters] = _DISGUISE_FIRST + letters % _DISGUISE_COUNT
    disguise = Folded(codes.tobytes().decode("utf-32-le"))
    with suppress(Exception):  # a splitter that reads the words may refuse these
        parts = list(filter(None, map(fold, split(disguise.source))))
        spans = list(map(disguise.span_of, parts, _earliest(disguise.text, parts) or []))
        if [fold(text[start:end]) for start, end in spans] == needles:
            return spans
    return []


def _without_gaps(
    text: str, needles: list[str], earliest: list[int], latest: list[int]
) -> list[int]:
    """Choose, of the starts that fit a needle, the one with the least overlap and no gap."""
    starts, start, end = [], -1, 0
    for needle, first, last in zip(needles, earliest, latest, strict=True):
        first = max(first, start + 1)
        start = text.rfind(needle, first, min(end, last) + len(needle))
        if start == -1:
            start = text.find(needle, first)
        starts.append(start)
        end = start + len(needle)
    return starts
