"""Operations on rows that are sorted into groups, such as the hits of each query.

Their callers often pack two numbers into one key, as in `query << 32 | doc`, so that one sort or
search serves for both.
"""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def ranks(group: Ints) -> Ints:
    """Number the rows 1, 2, 3… within each group."""
    sizes = np.bincount(group)
    return np.arange(1, len(group) + 1) - (np.cumsum(sizes) - sizes)[group]


def first_of_each(key: Ints) -> Ints:
    """Return the row where each key first occurs, in order. No key may be negative."""
    order = np.argsort(key, kind="stable")  # quick on keys that are nearly in order
    first = np.zeros(len(key), bool)
    first[order[np.diff(key[order], prepend=-1) != 0]] = True
    return np.flatnonzero(first)


def total(group: Ints, values: NDArray[np.generic], groups: int) -> Floats:
    """Return the sum of each group's values."""
    return np.bincount(group, values, groups).astype(np.float64)


def share(part: Floats, whole: NDArray[np.generic] | int) -> Floats:
    """Return `part / whole`, and 0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros(len(part)), where=np.not_equal(whole, 0))


def union_length(group: Ints, start: Ints, end: Ints, groups: int) -> Floats:
    """Return how much each group's spans cover, with overlap counted once."""
    shift = group * (end.max(initial=0) + 1)  # lays the groups out on one line
    order = np.argsort(start + shift)
    start, end = (start + shift)[order], (end + shift)[order]
    reached = np.concatenate([[0], np.maximum.accumulate(end)])[:-1]
    return total(group[order], np.maximum(end - np.maximum(start, reached), 0), groups)


def falling(scores: NDArray[np.float32]) -> NDArray[np.uint32]:
    """Return whole numbers that rise as the scores fall, to sort by in one key with the query."""
    bits = (scores + np.float32(0)).view(np.uint32)  # -0 becomes 0
    return np.where(scores < 0, bits, ~bits & 0x7FFFFFFF)
