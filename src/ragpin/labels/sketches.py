"""Following a document through a rename, with a MinHash sketch of its words."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ragpin.labels.lock import LockedDoc
from ragpin.labels.outcomes import Finding
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.progress import track

BINS = 128
# The share of two documents' 8-byte shingles that makes one the other's successor.
RENAME_FLOOR = 0.4
# By how much a successor must beat every document that was there before.
RENAME_MARGIN = 0.1
# Unrelated pages of one manual come up to about this much.
UNRELATED = 0.15

_MIX = np.uint64(0x9E3779B97F4A7C15)
_EMPTY = np.iinfo(np.uint64).max
Sketch = NDArray[np.uint16]


def sketch(page: Page) -> Sketch:
    """The lowest hash in each bin, cut to 16 bits; 0 for an empty bin."""
    data = page.words.text.encode().ljust(8)
    hashes = np.ndarray(len(data) - 7, "<u8", data, strides=(1,)) * _MIX
    hashes ^= hashes >> np.uint64(29)
    hashes *= _MIX
    lowest = np.full(BINS, _EMPTY)
    np.minimum.at(lowest, (hashes >> np.uint64(57)).view(np.int64), hashes)
    return np.where(lowest == _EMPTY, 0, (lowest >> np.uint64(16)) % 65535 + 1).astype("<u2")


class Sketches:
    def __init__(self, pages: dict[str, Page]) -> None:
        self.pages = pages
        self._followed: dict[tuple[str, str], Finding] = {}

    def lock(self, doc_id: str) -> LockedDoc:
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
        if (key := (old.doc_id, old.hash)) not in self._followed:
            self._followed[key] = self._follow(old)
        return self._followed[key]

    def _follow(self, old: LockedDoc) -> Finding:
        here = Place(old.doc_id)
        page = self.pages.get(old.doc_id)
        if page and page.hash == old.hash:
            return Finding("unchanged", [here])
        kept = _similarity(np.frombuffer(old.sketch, "<u2"), sketch(page))[0] if page else 0
        if kept >= RENAME_FLOOR:
            return Finding("unchanged", [here])
        # A neighbour that was about this similar all along is no successor.
        heirs = [
            (Place(name), alike)
            for name, alike in self._similar(old.sketch, old.hash)
            if name != old.doc_id and (alike >= old.rival + RENAME_MARGIN or alike == 1 > old.rival)
        ]
        places = [place for place, _ in heirs]
        if page and (not heirs or heirs[0][1] < max(RENAME_FLOOR, kept + RENAME_MARGIN)):
            if page.text.strip():
                return Finding("unchanged", [here])
            return Finding("lost", reason=f"{old.doc_id} is empty.")
        if page:
            reason = f"most of what {old.doc_id} said is now in {places[0].doc_id}."
            return Finding("ambiguous", [*places, here], reason)
        if not heirs:
            return Finding("lost", reason=f"{old.doc_id} is gone.")
        identical = [alike for _, alike in heirs].count(1)
        if identical == 1 or (len(heirs) == 1 and heirs[0][1] >= RENAME_FLOOR):
            return Finding("moved", places[:1])
        reason = f"{old.doc_id} is gone, and {places[0].doc_id} has some of its text."
        return Finding("ambiguous" if len(heirs) > 1 else "edited", places, reason)

    def _similar(self, stored: bytes, content_hash: str) -> list[tuple[str, float]]:
        """The few most similar documents. Only an identical one has similarity 1."""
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
        return sorted(found, key=lambda it: -it[1])

    @cached_property
    def _all(self) -> dict[str, Sketch]:
        pages = track(self.pages.items(), "Sketching documents", len(self.pages))
        return {doc_id: sketch(page) for doc_id, page in pages}

    @cached_property
    def _index(self) -> tuple[list[str], Sketch, NDArray[np.int64], NDArray[np.int32]]:
        """Every bin's value in sorted order, so that a look-up touches only its matches."""
        matrix = np.stack(list(self._all.values()))
        keys = _keys(matrix).ravel()
        order = np.argsort(keys, kind="stable")
        return list(self._all), matrix, order, keys[order]


def _keys(sketches: Sketch) -> NDArray[np.int32]:
    return np.arange(BINS, dtype=np.int32) << 16 | sketches


def _similarity(own: Sketch, others: Sketch) -> list[float]:
    others = np.atleast_2d(others)
    return (((own == others) & (own > 0)).sum(1) / ((own > 0) | (others > 0)).sum(1)).tolist()
