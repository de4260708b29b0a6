"""Sudden drops and slow decay in daily records.

Each measure is followed on its own, with two tests. A sudden drop is a day far under the mean of
the previous 30, by its z-score. Slow decay would drag that mean along, so it is found by a CUSUM:
the running sum of how far each day is under a fixed reference, the mean of the first 14 days.
"""

import math
import re
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from statistics import fmean, median
from typing import Literal

from ragpin.measures.names import JUDGED
from ragpin.monitor.days import WINDOW, Day

Z_LIMIT = 2.5
LEAST_HISTORY = 7
# A day is too small to judge under this many rows, or under this share of the usual number,
# unless it has an ample sample.
TINY_SAMPLE, TINY_SHARE = 10, 0.1
AMPLE_SAMPLE = 100
# A day's verdict stands until so many days in a row could not be judged.
PATIENCE = timedelta(days=3)
# A flat history has no spread, which would make any wobble infinite.
LEAST_SPREAD = 0.005

REFERENCE_DAYS = 14
# In standard deviations: what a day may be under the reference for free, and the sum that alerts.
SLACK, CUSUM_LIMIT = 0.8, 7.0
# No single day, and no old trouble, may hold the sum up for weeks.
LARGEST_STEP, LARGEST_SUM = 4.0, 1.5 * CUSUM_LIMIT

_KEYLESS = re.compile(rf"doc\.|answer\.(?!{'|'.join(JUDGED)})")

Kind = Literal["sudden drop", "slow decay"]


@dataclass
class Reading:
    """One measure on one day."""

    measure: str
    date: date
    value: float
    sample_size: int
    expected: float | None = None
    """This is the mean of the previous 30 days."""
    lowest: float | None = None
    """A value under this one is a sudden drop."""
    z: float | None = None
    reference: float | None = None
    cusum: float | None = None
    alerts: tuple[Kind, ...] = ()
    note: str = ""
    """The note says why a test could not be made."""
    too_small: bool = False


def readings(days: list[Day]) -> dict[str, list[Reading]]:
    """Return, for each measure, a reading for every day that has it."""
    by_measure: dict[str, list[Reading]] = {name: [] for day in days for name in day.measures}
    for name, series in by_measure.items():
        for period in _periods(name, days):
            series.extend(_follow(name, period))
    return by_measure


def standing(series: list[Reading], days: list[Day]) -> Reading | None:
    """Return the measure's latest reading of enough rows, if it is recent.

    The first few rows after midnight must not hide the alert of the day before.
    """
    for reading in reversed(_since_reset(series, days)):
        if not reading.too_small and days[-1].date - reading.date < PATIENCE:
            return reading
    return None


def stalled_since(by_measure: dict[str, list[Reading]], days: list[Day]) -> date | None:
    """Return the last day that was judged, if no measure has had enough rows for too long."""
    if any(standing(series, days) for series in by_measure.values()):
        return None
    period = (reading for series in by_measure.values() for reading in _since_reset(series, days))
    return max((reading.date for reading in period if reading.z is not None), default=None)


def _since_reset(series: list[Reading], days: list[Day]) -> list[Reading]:
    start = max((day.date for day in days if day.reset), default=date.min)
    return [reading for reading in series if reading.date >= start]


def _periods(measure: str, days: list[Day]) -> list[list[Day]]:
    """Split the measure's days at each reset, and at each new judge unless it needs none."""
    periods: list[list[Day]] = [[]]
    for day in days:
        has_measure, period = measure in day.measures, periods[-1]
        is_new_judge = has_measure and period and day.judge != period[-1].judge
        if day.reset or (is_new_judge and not _KEYLESS.match(measure)):
            periods.append([])
        if has_measure:
            periods[-1].append(day)
    return periods


def _follow(measure: str, days: list[Day]) -> list[Reading]:
    """Make both tests on each day of one period."""
    series = [Reading(measure, day.date, day.measures[measure], day.size(measure)) for day in days]
    usable, total = list[Reading](), 0.0
    for position, today in enumerate(series):
        window = [past.value for past in usable[-WINDOW.days :] if past.date >= today.date - WINDOW]
        previous = series[max(position - WINDOW.days, 0) : position] or [today]
        usual = median(past.sample_size for past in previous)
        if today.sample_size < min(max(TINY_SAMPLE, TINY_SHARE * usual), AMPLE_SAMPLE):
            today.too_small = True
            today.note = f"a sample of {today.sample_size} is too small to judge"
            continue
        # A smaller sample than usual is noisier, and one bad answer alone is no alert.
        noisier = math.sqrt(max(usual / today.sample_size, 1))
        least = max(LEAST_SPREAD, 0.5 / today.sample_size)
        if len(window) < LEAST_HISTORY:
            today.note = f"not enough history: {len(window)} of the {LEAST_HISTORY} days needed"
        else:
            today.expected = fmean(window)
            variance = sum((value - today.expected) ** 2 for value in window) / (len(window) - 1)
            spread = max(math.sqrt(variance) * noisier, least)
            today.z = (today.value - today.expected) / spread
            today.lowest = today.expected - Z_LIMIT * spread
            if today.z < -Z_LIMIT:
                today.alerts += ("sudden drop",)
        if len(usable) >= REFERENCE_DAYS:
            today.reference = fmean(past.value for past in usable[:REFERENCE_DAYS])
            below = (today.reference - today.value) / max(_noise(usable) * noisier, least)
            today.cusum = total = min(max(total + min(below, LARGEST_STEP) - SLACK, 0), LARGEST_SUM)
            if total > CUSUM_LIMIT and below > 0:
                today.alerts += ("slow decay",)
        elif not today.note:
            today.note = (
                f"the reference for slow decay has {len(usable)} of its {REFERENCE_DAYS} days"
            )
        usable.append(today)
    return series


def _noise(history: list[Reading]) -> float:
    """Estimate the standard deviation from the steps between days, which a trend hardly moves."""
    steps = [abs(after.value - before.value) for before, after in pairwise(history[-90:])]
    return fmean(steps) * math.sqrt(math.pi) / 2
