"""Daily records: the only part of a log that goes into Git."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from ragpin.errors import UserError
from ragpin.formats.columns import Columns
from ragpin.formats.records import Record
from ragpin.formats.tables import read_rows
from ragpin.formats.versions import check_version
from ragpin.measures.names import JUDGED_MEASURES
from ragpin.measures.results import mean
from ragpin.monitor.logs import parse_day
from ragpin.monitor.store import Scored

VERSION = 1
WINDOW = timedelta(days=30)
_NOT_MEASURES = ("version", "date", "sample_size", "sizes", "judge", "reset", "unscored")
_ALIASES = {name: [name] for name in _NOT_MEASURES}


@dataclass
class Day:
    date: date
    sample_size: int
    measures: dict[str, float]
    sizes: dict[str, int] = field(default_factory=dict)
    """A measure that only some of the sample defines has its own size here."""
    judge: str | None = None
    reset: str | None = None
    """This says why a person made the day the first of a new reference period."""
    unscored: int = 0

    def size(self, measure: str) -> int:
        return self.sizes.get(measure, self.sample_size)

    def row(self) -> dict[str, Any]:
        """Return the day as it is stored, with each measure as a field of its own."""
        extras = {name: getattr(self, name) for name in ("sizes", "judge", "reset", "unscored")}
        head = {"version": VERSION, "date": str(self.date), "sample_size": self.sample_size}
        return head | self.measures | {name: value for name, value in extras.items() if value}


def aggregate(day: date, rows: Iterable[Scored], history: Sequence[Day] = ()) -> Day:
    """Return the day's means. Of two judges' scores, only those of the busier one count.

    A request without hits or without an answer scores 0, but only where the log records such
    things at all. The day's other rows show that, or after a total outage the days before.
    """
    rows = list(rows)
    judges = Counter(row.judge for row in rows if row.judge)
    judge = max(sorted(judges), key=judges.__getitem__, default=None)
    columns = defaultdict[str, list[float]](list)
    for row in rows:
        for name, value in row.measures.items():
            if row.judge == judge or name not in JUDGED_MEASURES:
                columns[name].append(value)
    recent = [record for record in history if day - WINDOW <= record.date < day]
    logged = {name for record in recent for name, value in record.measures.items() if value}
    logged.update(columns)
    for row in rows:
        for name in logged.intersection(row.missed):
            columns[name].append(0.0)
    names = sorted(columns)
    sizes = {name: len(columns[name]) for name in names if len(columns[name]) < len(rows)}
    unscored = sum(row.unscored for row in rows)
    means = {name: mean(columns[name]) for name in names}
    return Day(day, len(rows), means, sizes, judge, unscored=unscored)


def read_days(path: Path) -> list[Day]:
    """Return a file's daily records in order of date. Any unknown column is a measure."""
    days: dict[date, Day] = {}
    for record in read_rows(path, ["date", "sample_size"]):
        place, columns = record.place, Columns(record.fields, _ALIASES)
        row, rest = columns.fields(record.fields), columns.rest(record.fields)
        check_version(row.get("version", 1), VERSION, place)
        when, size = day_of(record), _number(row.get("sample_size"), place, "sample_size")
        if when in days or size is None:
            raise UserError(
                f"{place}: each day needs one record, with a sample_size. Correct {when}."
            )
        values = {name: _number(cell, place, name) for name, cell in rest.items()}
        measures = {name: value for name, value in values.items() if value is not None}
        extras = (row.get("sizes") or {}, row.get("judge") or None, row.get("reset") or None)
        days[when] = Day(when, int(size), measures, *extras, int(row.get("unscored") or 0))
    return [days[when] for when in sorted(days)]


def day_of(record: Record) -> date:
    row = Columns(record.fields, _ALIASES).fields(record.fields)
    return parse_day(row.get("date"), record.place)


def _number(value: Any, place: str, name: str) -> float | None:
    """Return a cell's number, or None for a blank and for a note that is plainly no number."""
    text = unicodedata.normalize("NFKC", str(value)).strip()
    if name == "sample_size":
        text = re.sub(r"[.,' ](?=\d{3}(?!\d))", "", text)
    try:
        number = float(text.rstrip("% ").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        if not re.search(r"^\d|\d[.,]\d", text):
            return None
        number = math.nan
    if not math.isfinite(number):
        raise UserError(f"{place}: {name} is {value!r}. Give a number, or leave it out.")
    return number
