"""A stable sample of a production log, read as a stream."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from ragpin.errors import UserError
from ragpin.formats.records import as_id, field_name, listed
from ragpin.formats.tables import read_rows
from ragpin.monitor.settings import MonitorSettings
from ragpin.progress import track
from ragpin.text.digest import digest
from ragpin.text.redact import redact
from ragpin.text.wording import excerpt, some

USUAL_NAMES = {
    "time": ("time", "timestamp", "ts", "@timestamp", "created_at", "datetime", "date"),
    "id": ("request_id", "trace_id", "id"),
    "query": ("query", "question", "user_input", "input"),
    "contexts": ("contexts", "retrieved_contexts", "context"),
    "hits": ("hits", "hit_ids", "doc_ids", "chunk_ids"),
    "answer": ("answer", "response", "output"),
}
MOST_NAMED = 10
_UNAMBIGUOUS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
_CLOCKS = (" %H:%M:%S", " %H:%M", "")


class Event(NamedTuple):
    key: str
    day: date
    query: str
    contexts: list[str] | None
    hits: list[Any] | None
    answer: str | None


@dataclass
class Tally:
    rows: int = 0
    bad: int = 0
    named: list[str] = field(default_factory=list)
    """The first of the bad rows."""

    def reject(self, error: UserError) -> None:
        self.bad += 1
        self.named += [redact(str(error))] * (len(self.named) < MOST_NAMED)


def sample(path: Path, settings: MonitorSettings, tally: Tally) -> Iterator[Event]:
    """A row's time, ID, query and answer decide whether it is in, whatever file it comes in."""
    names = {
        role: (field_name(given),) if (given := getattr(settings, role)) else usual
        for role, usual in USUAL_NAMES.items()
    }

    @lru_cache(maxsize=256)
    def paths(columns: tuple[str, ...]) -> dict[str, list[str]]:
        written = {field_name(column): column for column in columns}
        found = {
            role: [written[it]] for role in names for it in reversed(names[role]) if it in written
        }
        given = {role: (getattr(settings, role) or "").split(".") for role in names}
        return {role: parts for role, parts in given.items() if parts[0] in columns} | found

    limit = settings.sample * 2**64
    rows = read_rows(path, [name for usual in names.values() for name in usual], tally.reject)
    for place, _, row in track(rows, f"Rows of {path.name}", None):
        where = paths(tuple(row))
        try:
            when, query = (_needed(row, where, role) for role in ("time", "query"))
            moment = _moment(when, settings.time_format)
            query, answer = str(query).strip(), _value(row, where.get("answer")) or ""
            if isinstance(answer, list | dict):
                raise UserError("the answer is not text. Name its field in monitor.answer.")
            name = _value(row, where.get("id")) or ""
            key = xxh3_64_intdigest(f"{moment.timestamp():.3f} {name} {query} {answer}".encode())
            event = _event(f"{key:016x}", moment.date(), query, row, where) if key < limit else None
        except UserError as error:
            tally.reject(UserError(f"{place}: {error}"))
            continue
        tally.rows += 1
        if event:
            yield event


def _event(
    key: str, day: date, query: object, row: dict[str, Any], where: dict[str, list[str]]
) -> Event:
    contexts, hits, answer = (
        _value(row, where.get(role)) for role in ("contexts", "hits", "answer")
    )
    texts: list[Any] | None = None
    if contexts not in (None, ""):
        items = listed(contexts, "")
        objects = [it for it in items if isinstance(it, dict)]
        hits = hits or (objects if objects and all("doc_id" in it for it in objects) else None)
        texts = [
            it.get("text", it.get("page_content")) if isinstance(it, dict) else it for it in items
        ]
        if not all(isinstance(it, str) for it in texts):
            raise UserError("a context is not text. Name their field in monitor.contexts.")
    ids = None if hits in (None, "") else listed(hits, ",;|")
    names = (
        it.get("doc_id", it.get("chunk_id", it.get("id"))) if isinstance(it, dict) else it
        for it in ids or []
    )
    for name in names:
        as_id(name, "a hit", "its ID")
    key += digest([texts, ids])  # two rows that differ only in what they found are two rows
    return Event(key, day, str(query), texts, ids, None if answer is None else str(answer))


def _needed(row: dict[str, Any], where: dict[str, list[str]], role: str) -> Any:
    value = _value(row, where.get(role))
    if value in (None, "") or isinstance(value, list | dict):
        raise UserError(
            f"there is no {role} among {some(row, 8)}. Name its field in monitor.{role}."
        )
    return value


def _value(row: Any, path: list[str] | None) -> Any:
    for part in path or ():
        row = row.get(part) if isinstance(row, dict) else None
    return row if path else None


def parse_day(value: object, place: str) -> date:
    try:
        return _moment(value, None).date()
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def _moment(value: Any, layout: str | None) -> datetime:
    """In UTC, which a time without a zone is taken to be in."""
    moment = value if isinstance(value, datetime) else None
    if moment is None:
        with suppress(ValueError, OverflowError, OSError):
            moment = datetime.strptime(str(value), layout) if layout else _parse(str(value).strip())
    if moment is None or not 2000 <= moment.year <= 2100:
        raise UserError(
            f"the time {excerpt(str(value), 40)!r} is unreadable or ambiguous. "
            "Write it as 2026-03-14T09:30:00Z, or for a log set monitor.time_format."
        )
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _parse(text: str) -> datetime:
    with suppress(ValueError):
        if not text[:9].isdigit():
            return datetime.fromisoformat(text.removesuffix(" UTC"))
    if epoch := re.fullmatch(r"(\d{10}(?:\d{3}){0,3})(\.\d+)?", text):  # seconds to nanoseconds
        return datetime.fromtimestamp(float(text) / 10 ** (len(epoch[1]) - 10), UTC)
    for layout in (day + clock for day in _UNAMBIGUOUS for clock in _CLOCKS):
        with suppress(ValueError):
            return datetime.strptime(text, layout)
    return parsedate_to_datetime(text)
