"""The sampled queries, redacted. They stay out of Git."""

import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import msgspec

from ragpin.formats.versions import check_version
from ragpin.text.redact import redact

VERSION = 2


class Scored(msgspec.Struct, array_like=True):
    """A sampled request with its measures, and the judge's reasons for them."""

    key: str
    day: date
    query: str
    measures: dict[str, float]
    judge: str | None = None
    reasons: dict[str, str] = {}
    unscored: bool = False
    missed: list[str] = []
    """It lacks these measures because the log has no hits or no answer for it."""


class Store:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=60)
        self._db.executescript(
            "CREATE TABLE IF NOT EXISTS sample"
            " (key TEXT PRIMARY KEY, day TEXT, unscored INT, row BLOB);"
            "CREATE INDEX IF NOT EXISTS by_day ON sample (day);"
        )
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if check_version(version or 1, VERSION, path) < VERSION:  # a new file has version 0
            self._upgrade()

    def _upgrade(self) -> None:
        """Version 1 redacted less, and did not note which requests had failed."""
        for day in self.days():
            rows = list(self.of(day))
            for row in rows:
                row.query = redact(row.query)
                row.reasons = {name: redact(reason) for name, reason in row.reasons.items()}
            self.add(rows)
            # These cost no judge's call, so they are scored anew when their log is fed again.
            unanswered = [[row.key] for row in rows if not _has_answer(row)]
            with self._db:
                self._db.executemany("UPDATE sample SET unscored = 1 WHERE key = ?", unanswered)
        # Without VACUUM, the replaced text would stay in the file's free pages.
        self._db.executescript(f"VACUUM; PRAGMA user_version = {VERSION};")

    def has(self, key: str) -> bool:
        """Tell whether the row is stored and scored. An unscored one is worth another try."""
        rows = self._db.execute("SELECT 1 FROM sample WHERE key = ? AND NOT unscored", [key])
        return rows.fetchone() is not None

    def add(self, rows: Iterable[Scored]) -> None:
        encode = msgspec.msgpack.encode
        values = ((row.key, str(row.day), row.unscored, encode(row)) for row in rows)
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO sample VALUES (?, ?, ?, ?)", values)

    def days(self) -> list[date]:
        rows = self._db.execute("SELECT DISTINCT day FROM sample ORDER BY day")
        return [date.fromisoformat(day) for (day,) in rows]

    def of(self, day: date) -> Iterator[Scored]:
        decode = msgspec.msgpack.Decoder(Scored).decode
        rows = self._db.execute("SELECT row FROM sample WHERE day = ? ORDER BY key", [str(day)])
        return (decode(row) for (row,) in rows)


def _has_answer(row: Scored) -> bool:
    return any(name.startswith("answer.") for name in row.measures)
