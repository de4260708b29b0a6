"""How much of the evidence reaches the prompt."""

from typing import NamedTuple

import numpy as np

from ragpin.measures.arrays import Floats, Ints, ranks, share, total, union_length
from ragpin.measures.settings import ContextSettings

_NO_LIMIT = 2**40


class Spans(NamedTuple):
    """These parallel arrays hold a row per span, in order of query."""

    query: Ints
    doc: Ints
    start: Ints
    end: Ints


class Coverage:
    """This finds the overlaps of hits and evidence once, and measures them under any limits."""

    def __init__(self, queries: int, hits: Spans, evidence: Spans) -> None:
        self.queries = queries
        self.hits = hits
        self.evidence = evidence
        self.rank = ranks(hits.query)
        self._length = hits.end - hits.start
        earlier = np.cumsum(self._length) - self._length
        self._before = earlier - earlier[np.arange(len(earlier)) - self.rank + 1]

        # Pair each piece of evidence with every hit of its query, and keep the pairs that meet.
        sizes = np.bincount(hits.query, minlength=queries)
        piece = np.repeat(np.arange(len(evidence.query)), sizes[evidence.query])
        hit = (np.cumsum(sizes) - sizes)[evidence.query[piece]] + ranks(piece) - 1
        meet = (
            (hits.doc[hit] == evidence.doc[piece])
            & (hits.start[hit] < evidence.end[piece])
            & (hits.end[hit] > evidence.start[piece])
        )
        self.piece, self.hit = piece[meet], hit[meet]

        # Pieces in one document of one query may overlap, so they are measured as a group.
        keys, self._group = np.unique(evidence.query << 32 | evidence.doc, return_inverse=True)
        self._group_query = keys >> 32
        self.wanted = self._per_query(self._group, evidence.start, evidence.end)

    def measure(self, name: str, limits: ContextSettings) -> Floats:
        """Return each query's "recall", "precision" or "chars"."""
        if name == "chars":
            return total(self.hits.query, self._shown(slice(None), limits), self.queries)
        found = self._per_query(self._group[self.piece], *self._overlaps(limits))
        return share(found, self.wanted if name == "recall" else self.measure("chars", limits))

    def per_piece(self, limits: ContextSettings) -> Floats:
        """Return the share of each piece of evidence that is inside the context."""
        found = union_length(self.piece, *self._overlaps(limits), len(self.evidence.query))
        return share(found, self.evidence.end - self.evidence.start)

    def _shown(self, hit: Ints | slice, limits: ContextSettings) -> Ints:
        """Return how many characters of each of these hits reach the prompt."""
        room = (limits.chars or _NO_LIMIT) - self._before[hit]
        is_taken = self.rank[hit] <= (limits.k or _NO_LIMIT)
        return np.where(is_taken, np.clip(room, 0, self._length[hit]), 0)

    def _overlaps(self, limits: ContextSettings) -> tuple[Ints, Ints]:
        hit_start = self.hits.start[self.hit]
        start = np.maximum(hit_start, self.evidence.start[self.piece])
        end = np.minimum(hit_start + self._shown(self.hit, limits), self.evidence.end[self.piece])
        return start, np.maximum(start, end)

    def _per_query(self, group: Ints, start: Ints, end: Ints) -> Floats:
        covered = union_length(group, start, end, len(self._group_query))
        return total(self._group_query, covered, self.queries)
