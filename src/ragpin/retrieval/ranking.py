"""The best chunks of each query, in an order that ties cannot shake."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragpin.measures.arrays import Ints, ranks


class Ranking(NamedTuple):
    """Hits as parallel arrays, in order of query and rank."""

    query: Ints
    chunk: Ints
    score: NDArray[np.float32]

    @classmethod
    def join(cls, parts: list["Ranking"]) -> "Ranking":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Ranking":
        return Ranking(self.query[rows], self.chunk[rows], self.score[rows])

    def best(self, depth: int) -> "Ranking":
        """Each query's `depth` highest scores. Of equal scores, the earlier chunk comes first."""
        # Flipped this way, the bits of floats order like the floats, highest first.
        bits = self.score.view(np.uint32)
        falling = np.where(self.score < 0, bits, ~bits & 0x7FFFFFFF)
        key = self.query.astype(np.int64) << 32 | falling
        order = np.argsort(key, kind="stable")
        group = np.cumsum(np.diff(key[order], prepend=-1) != 0)
        order = order[np.argsort(group << 32 | self.chunk[order], kind="stable")]
        return self.take(order[ranks(self.query[order]) <= depth])
