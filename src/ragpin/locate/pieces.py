"""A team's own splitter, with the offsets that it does not give."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ragpin.errors import UserError
from ragpin.locate.folded import Folded
from ragpin.text.fold import Span, fold
from ragpin.text.wording import excerpt

_DISGUISE_FIRST, _DISGUISE_COUNT = 0x20000, 42_000  # letters that ordinary text does not have


def own_spans(splitter: Any, text: str) -> list[Span]:
    """From a function of the text, a LangChain splitter or a chonkie chunker."""
    split = getattr(splitter, "split_text", None) or getattr(splitter, "chunk", None) or splitter
    pieces = split(text) if text.strip() else []
    if isinstance(pieces, str) or pieces is None:
        raise UserError(f"it returned {excerpt(repr(pieces))}. Return a list of chunks.")
    pieces = list(pieces)
    spans = [span for piece in pieces if (span := _own_span(piece, text))]
    if len(spans) < len(pieces):
        spans = _locate(text, [_text_of(piece) for piece in pieces], split)
    return sorted({span for span in spans if text[slice(*span)].strip()})


def _own_span(piece: Any, text: str) -> Span | None:
    """Offsets that come with a text are believed only where they agree with it."""
    if isinstance(piece, tuple | list):
        if len(piece) != 2 or not 0 <= piece[0] <= piece[1] <= len(text):
            raise UserError(f"{piece!r} is no (start, end) in a text of {len(text):,} characters.")
        return int(piece[0]), int(piece[1])
    span = getattr(piece, "start_index", None), getattr(piece, "end_index", None)
    return span if None not in span and text[slice(*span)] == piece.text else None  # type: ignore[return-value]


def _text_of(piece: Any) -> str:
    text = getattr(piece, "page_content", None) or getattr(piece, "text", piece)
    if not isinstance(text, str):
        raise UserError(f"it returned {excerpt(repr(piece))}. Return texts or (start, end) pairs.")
    return text


def _locate(text: str, pieces: list[str], split: Callable[[str], Any]) -> list[Span]:
    folded = Folded(text)
    needles = [needle for piece in pieces if (needle := fold(piece))]
    starts = _earliest(folded.text, needles)
    if starts is None:  # not in reading order, as with parent and child chunks
        return [_anywhere(folded, needle) for needle in needles]
    mirrored = _earliest(folded.text[::-1], [needle[::-1] for needle in reversed(needles)]) or []
    latest = [
        len(folded.text) - at - len(it) for at, it in zip(mirrored[::-1], needles, strict=True)
    ]
    if starts != latest:
        if exact := _through_disguise(text, needles, split):
            return exact
        starts = _without_gaps(folded.text, needles, starts, latest)
    return [folded.to_source(at, at + len(it)) for at, it in zip(starts, needles, strict=True)]


def _earliest(text: str, needles: list[str]) -> list[int] | None:
    """No needle starts or ends before the one before it, or is that one again."""
    starts, start, end = [], 0, 0
    for needle in needles:
        first = max(start + (len(needle) == end - start), end - len(needle))
        if (start := text.find(needle, first)) == -1:
            return None
        starts.append(start)
        end = start + len(needle)
    return starts


def _anywhere(folded: Folded, needle: str) -> Span:
    if (at := folded.text.find(needle)) == -1:
        raise UserError(
            f"the chunk {excerpt(needle)!r} is not in the document. A chunk must be a piece of the "
            "text, with nothing added."
        )
    return folded.to_source(at, at + len(needle))


def _through_disguise(text: str, needles: list[str], split: Callable[[str], Any]) -> list[Span]:
    """Where text repeats, split a text of the same shape in which nothing does.

    A splitter that counts characters cuts both alike, which its first answer then confirms.
    """
    letters = np.flatnonzero(np.fromiter(map(str.isalnum, text), bool, len(text)))
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).copy()
    codes[letters] = _DISGUISE_FIRST + letters % _DISGUISE_COUNT
    disguise = Folded(codes.tobytes().decode("utf-32-le"))
    with suppress(Exception):  # a splitter that reads the words may refuse these
        parts = [part for piece in split(disguise.source) if (part := fold(_text_of(piece)))]
        starts = _earliest(disguise.text, parts) or []
        spans = [disguise.to_source(at, at + len(it)) for at, it in zip(starts, parts, strict=True)]
        if [fold(text[start:end]) for start, end in spans] == needles:
            return spans
    return []


def _without_gaps(
    text: str, needles: list[str], earliest: list[int], latest: list[int]
) -> list[int]:
    """Of the places that fit, the one with the least overlap that leaves no gap."""
    starts: list[int] = []
    end = 0
    for needle, first, last in zip(needles, earliest, latest, strict=True):
        first = max(first, starts[-1] + 1) if starts else first
        at = text.rfind(needle, first, min(end, last) + len(needle))
        starts.append(at if at != -1 else text.find(needle, first))
        end = starts[-1] + len(needle)
    return starts
