"""The sampled queries, redacted. They stay out of Git."""

import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import msgspec


class Scored(msgspec.Struct, array_like=True):
    key: str
    day: date
    query: str
    measures: dict[str, float]
    judge: str | None = None
    reasons: dict[str, str] = {}
    unscored: bool = False


class Store:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=60)
        self._db.executescript(
            "CREATE TABLE IF NOT EXISTS sample"
            " (key TEXT PRIMARY KEY, day TEXT, unscored INT, row BLOB);"
            "CREATE INDEX IF NOT EXISTS by_day ON sample (day); PRAGMA user_version = 1;"
        )

    def has(self, key: str) -> bool:
        """An unscored row is worth another try."""
        return bool(
            self._db.execute(
                "SELECT 1 FROM sample WHERE key = ? AND NOT unscored", [key]
            ).fetchone()
        )

    def add(self, rows: Iterable[Scored]) -> None:
        values = ((it.key, str(it.day), it.unscored, msgspec.msgpack.encode(it)) for it in rows)
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO sample VALUES (?, ?, ?, ?)", values)

    def days(self) -> list[date]:
        return [
            date.fromisoformat(day)
            for (day,) in self._db.execute("SELECT DISTINCT day FROM sample ORDER BY day")
        ]

    def of(self, day: date) -> Iterator[Scored]:
        decode = msgspec.msgpack.Decoder(Scored).decode
        rows = self._db.execute("SELECT row FROM sample WHERE day = ? ORDER BY key", [str(day)])
        return (decode(row) for (row,) in rows)
