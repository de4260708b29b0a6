"""How often drift alerts, at a daily noise of 0.01: python -m benchmarks.drift_power"""

from datetime import date, timedelta

import numpy as np

from ragpin.monitor.days import Day
from ragpin.monitor.drift import readings

STABLE_DAYS = 30


def alerts(shape, series, seed):
    """For each noisy copy of `shape`, every day's alerts."""
    noise = np.random.default_rng(seed).normal(0, 0.01, (series, len(shape)))
    for values in (0.85 + np.array(shape) + noise).tolist():
        days = [
            Day(date(2026, 1, 1) + timedelta(at), 200, {"m": it}) for at, it in enumerate(values)
        ]
        yield [reading.alerts for reading in readings(days)["m"]]


def measure(series=2000, seed=0):
    stable, decay = [0] * STABLE_DAYS, [-0.001 * day for day in range(1, 31)]
    decayed = [days[-1] for days in alerts(stable + decay, series, seed)]
    outcomes = {
        "decay, reported on day 30": [bool(it) for it in decayed],
        "decay, by the z-score alone": ["sudden drop" in it for it in decayed],
        "decay from the first record on": [bool(it[-1]) for it in alerts(decay, series, seed + 1)],
        "stable 60 days, any cumulative alarm": [
            any("slow decay" in it for it in days) for days in alerts([0] * 60, series, seed + 2)
        ],
        "drop of 0.05, first day": [
            bool(it[-1]) for it in alerts([*stable, -0.05], series, seed + 3)
        ],
        "rise of 0.05, first day": [
            bool(it[-1]) for it in alerts([*stable, 0.05], series, seed + 4)
        ],
    }
    return {name: float(np.mean(hits)) for name, hits in outcomes.items()}


if __name__ == "__main__":
    for name, share in measure().items():
        print(f"{name:40}{share:7.2%}")
