"""The best chunks of each query, in an order that ties cannot shake."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragpin.measures.arrays import Ints, falling, ranks

MOST_FOLDS = 32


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


def padded(chunks: int) -> int:
    """A width of scores that `contenders` can fold."""
    return -(-int(chunks) // MOST_FOLDS) * MOST_FOLDS


def contenders(scores: NDArray[np.float32], depth: int, first_query: int, above: float) -> Ranking:
    """Of each row of scores, a few more than its best `depth`, with all that tie with those.

    The row is folded, and the `depth`-th highest of the folds' maxima is a floor for the best.
    """
    queries, width = scores.shape
    folds = math.gcd(width, MOST_FOLDS, 2 ** (width // (16 * depth)).bit_length())
    folded = scores.reshape(queries, folds, width // folds)
    maxima = folded.max(axis=1)
    kth = -min(depth, width // folds)
    floor = np.maximum(np.partition(maxima, kth)[:, kth], np.nextafter(above, np.inf, dtype="f4"))
    query, column = np.divmod(np.flatnonzero(maxima >= floor[:, None]), width // folds)
    values = folded[query, :, column]
    row, fold = np.divmod(np.flatnonzero(values >= floor[query, None]), folds)
    return Ranking(
        query[row] + first_query, fold * (width // folds) + column[row], values[row, fold]
    )


# Far below the usual 60, which lets two middling ranks outvote a first: a prompt takes few hits.
RRF_K = 5


def fuse(rankings: list[Ranking]) -> Ranking:
    """Reciprocal rank fusion. The hits come in no order."""
    joined = Ranking.join(rankings)
    votes = np.concatenate([1 / (RRF_K + ranks(ranking.query)) for ranking in rankings])
    keys, slot = np.unique(joined.query.astype(np.int64) << 32 | joined.chunk, return_inverse=True)
    return Ranking(keys >> 32, keys & 0xFFFFFFFF, np.bincount(slot, votes).astype(np.float32))
