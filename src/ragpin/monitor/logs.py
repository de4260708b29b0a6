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
from ragpin.formats.columns import Columns, known_names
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

Paths = dict[str, list[str]]
"""For each role, these are the keys that lead from a row to its value."""


class Event(NamedTuple):
    """One sampled request. A field is None where the log does not have it."""

    key: str
    day: date
    query: str
    contexts: list[str] | None
    hits: list[Any] | None
    answer: str | None


@dataclass
class Tally:
    """Counts the rows that could be read, and those that could not."""

    rows: int = 0
    bad: int = 0
    named: list[str] = field(default_factory=list)
    """These are the messages about the first bad rows."""

    def reject(self, error: UserError) -> None:
        self.bad += 1
        if len(self.named) < MOST_NAMED:
            self.named.append(redact(str(error)))


def sample(path: Path, settings: MonitorSettings, tally: Tally) -> Iterator[Event]:
    """Yield the sampled requests of a log.

    A row's time, ID, query and answer decide whether it is in, whatever file it comes in.
    """
    given = {role: name for role in USUAL_NAMES if (name := getattr(settings, role))}
    chosen = {role: [field_name(name)] for role, name in given.items()}
    usual = {role: names for role, names in USUAL_NAMES.items() if role not in given}

    @lru_cache(maxsize=256)  # a log's rows have only a few sets of fields
    def paths(written: tuple[str, ...]) -> Paths:
        # The usual names choose first, so that one column can be both the hits and the contexts.
        found = Columns(written, usual | chosen).found
        dotted = {role: name.split(".") for role, name in given.items()}
        return dotted | {role: [column] for role, column in found.items()}

    limit = settings.sample * 2**64
    rows = read_rows(path, known_names(USUAL_NAMES | chosen), tally.reject)
    for place, _, row in track(rows, f"Rows of {path.name}", None):
        where = paths(tuple(row))
        try:
            when, query = _needed(row, where, "time"), _needed(row, where, "query")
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


def _event(key: str, day: date, query: str, row: dict[str, Any], where: Paths) -> Event:
    contexts, hits = _value(row, where.get("contexts")), _value(row, where.get("hits"))
    texts: list[Any] | None = None
    if contexts not in (None, ""):
        contexts = listed(contexts, "")
        objects = [context for context in contexts if isinstance(context, dict)]
        if not hits:
            hits = objects if objects and all("doc_id" in fields for fields in objects) else None
        texts = [_unwrapped(context, "text", "page_content") for context in contexts]
        if not all(isinstance(text, str) for text in texts):
            raise UserError("a context is not text. Name their field in monitor.contexts.")
    ids = None if hits in (None, "") else listed(hits, ",;|")
    for hit in ids or []:
        as_id(_unwrapped(hit, "doc_id", "chunk_id", "id"), "a hit", "its ID")
    key += digest([texts, ids])  # two rows that differ only in what they found are two rows
    answer = _value(row, where.get("answer"))
    return Event(key, day, query, texts, ids, None if answer is None else str(answer))


def _unwrapped(value: Any, *names: str) -> Any:
    """Return the first of these fields that an object has. Any other value is returned as it is."""
    if isinstance(value, dict):
        return next((value[name] for name in names if name in value), None)
    return value


def _needed(row: dict[str, Any], where: Paths, role: str) -> Any:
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
    """Return the time in UTC, which a time without a zone is taken to be in."""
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
