"""The best chunks of each query, in an order that ties cannot shake."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragpin.measures.arrays import Ints, falling, ranks

MOST_FOLDS = 32


class ScoredChunks(NamedTuple):
    """These parallel arrays hold a row per hit. `best` puts them in order of query and rank."""

    query: Ints
    chunk: Ints
    score: NDArray[np.float32]

    @classmethod
    def join(cls, parts: Iterable["ScoredChunks"]) -> "ScoredChunks":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def best(self, depth: int) -> "ScoredChunks":
        """Keep each query's `depth` best hits. Of equal scores, the earlier chunk comes first."""
        key = self.query.astype(np.int64) << 32 | falling(self.score)
        order = np.argsort(key, kind="stable")
        group = np.cumsum(np.diff(key[order], prepend=-1) != 0)
        order = order[np.argsort(group << 32 | self.chunk[order], kind="stable")]
        rows = order[ranks(self.query[order]) <= depth]
        return ScoredChunks(self.query[rows], self.chunk[rows], self.score[rows])


def padded(chunks: int) -> int:
    """Round a number of chunks up to a width that `contenders` can fold."""
    return math.ceil(chunks / MOST_FOLDS) * MOST_FOLDS


def contenders(
    scores: NDArray[np.float32], depth: int, first_query: int, above: float
) -> ScoredChunks:
    """Return a few more than the best `depth` of each row of scores, with all that tie with them.

    This saves sorting the row. It is cut into equal parts, the folds, which are laid on top of each
    other. The `depth`-th highest of the columns' maxima is then a floor for the best scores. Only
    scores over `above` count.
    """
    queries, width = scores.shape
    folds = math.gcd(width, MOST_FOLDS, 2 ** (width // (16 * depth)).bit_length())
    columns = width // folds
    folded = scores.reshape(queries, folds, columns)
    maxima = folded.max(axis=1)
    kth = -min(depth, columns)
    floor = np.maximum(np.partition(maxima, kth)[:, kth], np.nextafter(above, np.inf, dtype="f4"))
    query, column = np.divmod(np.flatnonzero(maxima >= floor[:, None]), columns)
    values = folded[query, :, column]
    row, fold = np.divmod(np.flatnonzero(values >= floor[query, None]), folds)
    return ScoredChunks(query[row] + first_query, fold * columns + column[row], values[row, fold])


# The usual 60 lets two middling ranks outvote a first, which hurts when a prompt takes few hits.
RRF_K = 5


def fuse(searches: list[ScoredChunks]) -> ScoredChunks:
    """Combine searches by reciprocal rank fusion. Call `best` to put the hits in order."""
    joined = ScoredChunks.join(searches)
    votes = np.concatenate([1 / (RRF_K + ranks(search.query)) for search in searches])
    keys, slot = np.unique(joined.query.astype(np.int64) << 32 | joined.chunk, return_inverse=True)
    return ScoredChunks(keys >> 32, keys & 0xFFFFFFFF, np.bincount(slot, votes).astype(np.float32))
