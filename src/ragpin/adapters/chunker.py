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

from ragpin.adapters.requests import Home
from ragpin.corpus.readers import Corpus
from ragpin.errors import UserError
from ragpin.locate.pieces import own_spans
from ragpin.progress import track
from ragpin.text.fold import Span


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


@contextmanager
def _as_bad_input(failure: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{failure}: {error}") from None
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise UserError(
            f"{failure}: {error!r} at {frame.filename}:{frame.lineno}. Fix it."
        ) from None
