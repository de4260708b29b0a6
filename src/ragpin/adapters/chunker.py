"""Running a team's own splitter.

It gets a process of its own, so that the code of two revisions never meets in `sys.modules`.
"""

import os
import pkgutil
import sys
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from ragpin.adapters.requests import Home
from ragpin.corpus.readers import Corpus
from ragpin.errors import UserError, prefixed
from ragpin.locate.pieces import locate_pieces
from ragpin.progress import track
from ragpin.text.fold import Span
from ragpin.text.wording import excerpt


def split_with(target: str, corpus: Corpus, home: Home) -> dict[str, list[Span]]:
    """Return the spans of each document's chunks."""
    try:
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(_split, target, corpus, home).result()
    except BrokenExecutor:
        raise UserError(f"The chunker {target} ended its process. Fix it.") from None


def _split(target: str, corpus: Corpus, home: Home) -> dict[str, list[Span]]:
    os.chdir(home.root)
    sys.path[:0] = home.import_folders
    sys.dont_write_bytecode = True  # Python would miss a quick edit that keeps a file's size
    sys.stdout = sys.stderr
    with _as_bad_input(f"chunk.target {target} cannot be loaded"):
        splitter = pkgutil.resolve_name(target)
    spans = {}
    for doc_id, text in track(corpus.items(), "Splitting documents", len(corpus)):
        with _as_bad_input(f"The chunker failed on {doc_id}"):
            spans[doc_id] = own_spans(splitter, text)
    return spans


def own_spans(splitter: Any, text: str) -> list[Span]:
    """Return the spans that a function, a LangChain splitter or a chonkie chunker cuts."""
    split = getattr(splitter, "split_text", None) or getattr(splitter, "chunk", None) or splitter
    pieces = split(text) if text.strip() else []
    if isinstance(pieces, str) or pieces is None:
        raise UserError(f"it returned {excerpt(repr(pieces))}. Return a list of chunks.")
    pieces = list(pieces)
    spans = [span for piece in pieces if (span := _own_span(piece, text))]
    if len(spans) < len(pieces):
        texts = list(map(_text_of, pieces))
        spans = locate_pieces(text, texts, lambda other: map(_text_of, split(other)))
    return sorted({span for span in spans if text[slice(*span)].strip()})


def _own_span(piece: Any, text: str) -> Span | None:
    """Return the offsets that a piece gives, unless they disagree with its text."""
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


@contextmanager
def _as_bad_input(failure: str) -> Iterator[None]:
    with prefixed(failure):
        try:
            yield
        except UserError:
            raise
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            raise UserError(f"{error!r} at {frame.filename}:{frame.lineno}. Fix it.") from None
