"""What models have computed, by a hash of what they were asked."""

import sqlite3
import threading
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ragpin.errors import UserError


class Cache:
    """A cache is a SQLite file, which survives a killed process. With no path it is in memory."""

    def __init__(self, path: Path | None) -> None:
        self._lock = threading.Lock()
        try:
            self._db = sqlite3.connect(path or ":memory:", timeout=60, check_same_thread=False)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value BLOB)")
        except sqlite3.DatabaseError as error:
            raise UserError(f"The cache {path} cannot be opened ({error}). Delete it.") from None

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        waiting = iter(keys)
        with self._lock:
            while batch := list(islice(waiting, 900)):
                marks = ",".join("?" * len(batch))
                found.update(self._db.execute(f"SELECT * FROM cache WHERE key IN ({marks})", batch))
        return found

    def forget(self, keys: Iterable[str]) -> None:
        with self._lock, self._db:
            self._db.executemany("DELETE FROM cache WHERE key = ?", ([key] for key in keys))

    def put(self, values: dict[str, bytes]) -> None:
        with self._lock, self._db:
            self._db.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", values.items())
