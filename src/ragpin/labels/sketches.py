"""Following a document through a rename, with a MinHash sketch of its words.

The lock holds each labelled document's sketch in place of its text. Two sketches agree in about
the share of 8-byte shingles that their documents have in common, which is their similarity.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ragpin.labels.lock import LockedDoc
from ragpin.labels.outcomes import Finding
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.progress import track

BINS = 128
RENAME_FLOOR = 0.4
"""A document that is this similar to the locked one is that document, even after some edits."""
RENAME_MARGIN = 0.1
"""A successor must be this much more similar than any other document was at locking. Otherwise a
deleted page would pass its labels to a sibling that was made from the same template."""
UNRELATED = 0.15
"""Unrelated pages of one manual come up to about this similarity."""

_MIX = np.uint64(0x9E3779B97F4A7C15)
_EMPTY = np.iinfo(np.uint64).max
Sketch = NDArray[np.uint16]


def sketch(page: Page) -> Sketch:
    """Return the lowest hash in each bin, cut to 16 bits, and 0 for an empty bin."""
    data = page.words.text.encode().ljust(8)
    hashes = np.ndarray(len(data) - 7, "<u8", data, strides=(1,)) * _MIX
    hashes ^= hashes >> np.uint64(29)
    hashes *= _MIX
    lowest = np.full(BINS, _EMPTY)
    np.minimum.at(lowest, (hashes >> np.uint64(57)).view(np.int64), hashes)
    return np.where(lowest == _EMPTY, 0, (lowest >> np.uint64(16)) % 65535 + 1).astype("<u2")


class Sketches:
    """This class compares locked documents with today's, which it sketches when first needed."""

    def __init__(self, pages: dict[str, Page]) -> None:
        self.pages = pages
        self._followed: dict[LockedDoc, Finding] = {}

    def lock(self, doc_id: str) -> LockedDoc:
        """Return what the lock keeps of a document."""
        page = self.pages[doc_id]
        own = self._all[doc_id].tobytes()
        others = [alike for name, alike in self._similar(own, page.hash) if name != doc_id]
        return LockedDoc(
            doc_id,
            page.hash,
            own,
            round(max(others, default=UNRELATED), 2),
            page.paragraph_hashes(),
            page.unwrapped_hash,
        )

    def follow(self, old: LockedDoc) -> Finding:
        """Say what has become of a locked document.

        While its ID exists and has text, it stays, even if rewritten; but a person decides if its
        old text went to another document. If the ID is gone, it has moved to the one identical
        successor, or to the only successor if that is similar enough. Else a person decides.
        """
        if old not in self._followed:
            self._followed[old] = self._follow(old)
        return self._followed[old]

    def _follow(self, old: LockedDoc) -> Finding:
        here = Place(old.doc_id)
        page = self.pages.get(old.doc_id)
        if page and page.hash == old.hash:
            return Finding("unchanged", [here])
        kept = _similarity(np.frombuffer(old.sketch, "<u2"), sketch(page))[0] if page else 0
        if kept >= RENAME_FLOOR:
            return Finding("unchanged", [here])
        successors = {
            Place(name): alike
            for name, alike in self._similar(old.sketch, old.hash)
            if name != old.doc_id and _stands_out(alike, old.rival)
        }
        places, best = list(successors), max(successors.values(), default=0)
        if page and best >= max(RENAME_FLOOR, kept + RENAME_MARGIN):
            reason = f"most of what {old.doc_id} said is now in {places[0].doc_id}."
            return Finding("ambiguous", [*places, here], reason)
        if page and page.text.strip():
            return Finding("unchanged", [here])
        if page or not places:
            return Finding("lost", reason=f"{old.doc_id} is {'empty' if page else 'gone'}.")
        one_is_identical = list(successors.values()).count(1) == 1
        if one_is_identical or (len(places) == 1 and best >= RENAME_FLOOR):
            return Finding("moved", places[:1])
        reason = f"{old.doc_id} is gone, and {places[0].doc_id} has some of its text."
        return Finding("ambiguous" if len(places) > 1 else "edited", places, reason)

    def _similar(self, stored: bytes, content_hash: str) -> list[tuple[str, float]]:
        """Return the few most similar documents, the best first. Only an identical one has 1."""
        own = np.frombuffer(stored, "<u2")
        names, matrix, order, keys = self._index
        wanted = _keys(own)[own > 0]
        runs = zip(keys.searchsorted(wanted), keys.searchsorted(wanted, "right"), strict=True)
        shared = np.concatenate([order[first:last] for first, last in runs]) // BINS
        rows, votes = np.unique(shared, return_counts=True)
        rows = rows[np.argsort(-votes, kind="stable")[:10]]
        found = [
            (names[row], 1 if self.pages[names[row]].hash == content_hash else min(alike, 0.99))
            for row, alike in zip(rows.tolist(), _similarity(own, matrix[rows]), strict=True)
            if alike > UNRELATED
        ]
        return sorted(found, key=lambda pair: -pair[1])

    @cached_property
    def _all(self) -> dict[str, Sketch]:
        pages = track(self.pages.items(), "Sketching documents", len(self.pages))
        return {doc_id: sketch(page) for doc_id, page in pages}

    @cached_property
    def _index(self) -> tuple[list[str], Sketch, NDArray[np.int64], NDArray[np.int32]]:
        """Sort the values of all bins, so that a look-up touches only its matches."""
        matrix = np.stack(list(self._all.values()))
        keys = _keys(matrix).ravel()
        order = np.argsort(keys, kind="stable")
        return list(self._all), matrix, order, keys[order]


def _stands_out(alike: float, rival: float) -> bool:
    """Tell whether a document is more like the locked one than any other was at locking."""
    return alike >= rival + RENAME_MARGIN or (alike == 1 and rival < 1)


def _keys(sketches: Sketch) -> NDArray[np.int32]:
    return np.arange(BINS, dtype=np.int32) << 16 | sketches


def _similarity(own: Sketch, others: Sketch) -> list[float]:
    others = np.atleast_2d(others)
    return (((own == others) & (own > 0)).sum(1) / ((own > 0) | (others > 0)).sum(1)).tolist()
