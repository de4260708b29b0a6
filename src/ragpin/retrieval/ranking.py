"""The best chunks of each query, in an order that ties cannot shake."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragpin.measures.arrays import Ints, falling, ranks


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
        key = self.query.astype(np.int64) << 32 | falling(self.score)
        order = np.argsort(key, kind="stable")
        group = np.cumsum(np.diff(key[order], prepend=-1) != 0)
        order = order[np.argsort(group << 32 | self.chunk[order], kind="stable")]
        return self.take(order[ranks(self.query[order]) <= depth])


# Far below the usual 60, which lets two middling ranks outvote a first: a prompt takes few hits.
RRF_K = 5


def fuse(rankings: list[Ranking]) -> Ranking:
    """Reciprocal rank fusion. The hits come in no order."""
    joined = Ranking.join(rankings)
    votes = np.concatenate([1 / (RRF_K + ranks(ranking.query)) for ranking in rankings])
    keys, slot = np.unique(joined.query.astype(np.int64) << 32 | joined.chunk, return_inverse=True)
    return Ranking(keys >> 32, keys & 0xFFFFFFFF, np.bincount(slot, votes).astype(np.float32))
