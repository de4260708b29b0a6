"""Judging the daily records."""

from datetime import date
from pathlib import Path

from ragpin.errors import UserError
from ragpin.formats.files import write
from ragpin.formats.jsonl import rewrite
from ragpin.formats.records import parse_jsonl, read_text
from ragpin.formats.tables import JSON_LINES
from ragpin.monitor.days import day_of, read_days
from ragpin.monitor.drift import Reading, readings, stalled_since, standing
from ragpin.project.monitoring import Watch
from ragpin.report.monitoring import Alert, Drift, Low

LOWEST_SHOWN = 5


def drift(path: Path, watch: Watch | None) -> tuple[Drift, dict[str, list[Reading]]]:
    """Return each measure's verdict on its latest day that can be judged, and all readings."""
    days = read_days(path)
    if not (by_measure := readings(days)):
        raise UserError(
            f"{path} has no measures. Each record needs a date, a sample_size and some."
        )
    shown, notes = [], []
    for name, series in by_measure.items():
        last, judged = series[-1], standing(series, days)
        reading = judged or last
        if last.date < days[-1].date:
            notes.append(f"{name} has no value since {last.date}.")
        if reading is not last:
            notes.append(f"{name}: on {last.date} {last.note}, so {reading.date} is shown.")
        if judged or reading.date == days[-1].date:
            shown.append(reading)
            if reading.note:
                notes.append(f"{name}: {reading.note}.")
    alerts = [
        Alert(reading.measure, kind, _lowest(reading, path, watch), reading.date)
        for reading in shown
        for kind in reading.alerts
    ]
    dates = [alert.date for alert in alerts] or [reading.date for reading in shown]
    day = max(dates, default=days[-1].date)
    return Drift(str(path), stalled_since(by_measure, days), day, alerts, shown, notes), by_measure


def _lowest(reading: Reading, path: Path, watch: Watch | None) -> list[Low]:
    """Return the day's worst queries, if the sample behind the records is at hand."""
    if watch is None or path.resolve().parent != watch.records.resolve():
        return []
    name, lows = reading.measure, []
    for row in watch.store(path).of(reading.date):
        if name in row.missed:
            lacking = "answer" if name.startswith("answer.") else "hits"
            lows.append(Low(row.query, 0.0, f"The log has no {lacking} for it."))
        elif row.measures.get(name, 1) < 1:
            reason = row.reasons.get(name) or " ".join(row.reasons.values())
            lows.append(Low(row.query, row.measures[name], reason))
    worst: dict[str, Low] = {}
    for low in sorted(lows, key=lambda low: low.score):
        worst.setdefault(low.query, low)
    return list(worst.values())[:LOWEST_SHOWN]


def reset(path: Path, reason: str) -> date:
    """Make the latest day the first of a new reference period."""
    if not reason.strip() or path.suffix not in JSON_LINES:
        raise UserError("A reset needs a --reason, and a JSONL file to be noted in.")
    if not (days := read_days(path)):
        raise UserError(f"{path} has no records to reset.")
    records = parse_jsonl(read_text(path), path)
    last = next(record for record in records if day_of(record) == days[-1].date)
    write(path, rewrite(path.read_bytes(), {last.line: last.fields | {"reset": reason.strip()}}))
    return days[-1].date
