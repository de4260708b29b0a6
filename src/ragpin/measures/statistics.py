"""Whether a difference between paired values is more than noise."""

import math
from typing import NamedTuple

import numpy as np

ALPHA = 0.05
# (z at 97.5% + z at 80%) squared: a two-sided test at 5% with 80% power.
_POWER_FACTOR = (1.959964 + 0.841621) ** 2


class PairedTest(NamedTuple):
    low: float
    high: float
    """`low` and `high` bound the 95% interval of the mean difference."""
    p: float


def paired_t(before: list[float], after: list[float]) -> PairedTest | None:
    """Run a two-sided paired t-test. Return None for fewer than two pairs."""
    differences = np.subtract(after, before)
    if (size := len(differences)) < 2:
        return None
    centre = float(differences.mean())
    error = float(differences.std(ddof=1)) / math.sqrt(size)
    if error < 1e-12:
        return PairedTest(centre, centre, 1.0 if abs(centre) < 1e-12 else 0.0)
    from scipy.special import stdtr, stdtrit

    margin = float(stdtrit(size - 1, 1 - ALPHA / 2)) * error
    p = 2 * float(stdtr(size - 1, -abs(centre) / error))
    return PairedTest(centre - margin, centre + margin, p)


def holm(p_values: list[float]) -> list[float]:
    """Correct p-values for being many, by Holm's method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected.tolist()


class Sensitivity(NamedTuple):
    smallest_drop: float
    """These queries show a relative drop of this size as significant four times in five."""
    queries_needed: int


def sensitivity(before: list[float], after: list[float], drop: float) -> Sensitivity | None:
    """Estimate what these queries can detect, and how many it would take to detect `drop`.

    The noise is that of this change, but no less than that of a change which only breaks queries.
    """
    size, centre = len(before), float(np.mean(before))
    if size < 2 or centre <= 0 or drop <= 0:
        return None
    observed = float(np.var(np.subtract(after, before), ddof=1)) / centre**2
    spread = float(np.mean(np.square(before))) / centre**2
    smallest = max(
        math.sqrt(_POWER_FACTOR * observed / size), _POWER_FACTOR * spread / (size + _POWER_FACTOR)
    )
    needed = _POWER_FACTOR * max(observed / drop**2, spread / drop - 1)
    return Sensitivity(min(smallest, 1), math.ceil(needed))
