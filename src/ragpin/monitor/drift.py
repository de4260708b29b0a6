"""Sudden drops and slow decay in daily records."""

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
# A day is too small to judge under this many rows, or under this share of the usual number.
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
    lowest: float | None = None
    """The mean of the previous 30 days, and the value under which a drop alerts."""
    z: float | None = None
    reference: float | None = None
    cusum: float | None = None
    alerts: tuple[Kind, ...] = ()
    note: str = ""
    """Why a test could not be made."""
    too_small: bool = False


def readings(days: list[Day]) -> dict[str, list[Reading]]:
    """Every day of every measure."""
    names = dict.fromkeys(name for day in days for name in day.measures)
    return {
        name: [it for part in _series(name, days) for it in _follow(name, part)] for name in names
    }


def standing(series: list[Reading], days: list[Day]) -> Reading | None:
    """Returns the measure's latest reading of enough rows, if it is recent.

    The first few rows after midnight must not hide the alert of the day before.
    """
    for reading in reversed(_since_reset(series, days)):
        if not reading.too_small and days[-1].date - reading.date < PATIENCE:
            return reading
    return None


def stalled_since(every: dict[str, list[Reading]], days: list[Day]) -> date | None:
    """Returns the last day that was judged, if no measure has had enough rows for too long."""
    if any(standing(series, days) for series in every.values()):
        return None
    period = (reading for series in every.values() for reading in _since_reset(series, days))
    return max((reading.date for reading in period if reading.z is not None), default=None)


def _since_reset(series: list[Reading], days: list[Day]) -> list[Reading]:
    start = max((day.date for day in days if day.reset), default=date.min)
    return [reading for reading in series if reading.date >= start]


def _series(measure: str, days: list[Day]) -> list[list[Day]]:
    """A reset starts a new one, and so does another judge unless the measure needs none."""
    series: list[list[Day]] = [[]]
    for day in days:
        has_it, last = measure in day.measures, series[-1][-1] if series[-1] else day
        if day.reset or (has_it and day.judge != last.judge and not _KEYLESS.match(measure)):
            series.append([])
        series[-1] += [day] * has_it
    return series


def _follow(measure: str, days: list[Day]) -> list[Reading]:
    every, usable, total = [], list[Reading](), 0.0
    for day in days:
        every.append(today := Reading(measure, day.date, day.measures[measure], day.size(measure)))
        window = [it for it in usable[-WINDOW.days :] if it.date >= day.date - WINDOW]
        usual = median(it.sample_size for it in every[-WINDOW.days - 1 : -1] or [today])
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
            today.expected = fmean(it.value for it in window)
            variance = sum((it.value - today.expected) ** 2 for it in window) / (len(window) - 1)
            spread = max(math.sqrt(variance) * noisier, least)
            today.z = (today.value - today.expected) / spread
            today.lowest = today.expected - Z_LIMIT * spread
            today.alerts += ("sudden drop",) if today.z < -Z_LIMIT else ()
        if len(usable) >= REFERENCE_DAYS:
            today.reference = fmean(it.value for it in usable[:REFERENCE_DAYS])
            below = (today.reference - today.value) / max(_noise(usable) * noisier, least)
            today.cusum = total = min(max(total + min(below, LARGEST_STEP) - SLACK, 0), LARGEST_SUM)
            today.alerts += ("slow decay",) if total > CUSUM_LIMIT and below > 0 else ()
        elif not today.note:
            today.note = (
                f"the reference for slow decay has {len(usable)} of its {REFERENCE_DAYS} days"
            )
        usable.append(today)
    return every


def _noise(history: list[Reading]) -> float:
    """From the steps between days, which a trend does not inflate as it does the variance."""
    steps = [abs(after.value - before.value) for before, after in pairwise(history[-90:])]
    return fmean(steps) * math.sqrt(math.pi) / 2
