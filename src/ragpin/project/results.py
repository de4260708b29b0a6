"""Committed results: per query, as means, and pinned as the baseline."""

import json
from typing import TypeVar

import msgspec

from ragpin.errors import UserError
from ragpin.formats.files import write
from ragpin.gate.pin import Pin
from ragpin.measures.names import Part
from ragpin.measures.results import QueryResult, Results
from ragpin.project import stored
from ragpin.project.layout import Project
from ragpin.text.digest import digest

R = TypeVar("R", bound=Results)

PIN = 'Restore it from Git, or pin the current results: ragpin accept --reason "…"'


def rows_path(part: Part) -> str:
    return f"metrics/{part}.queries.jsonl"


def means_path(part: Part) -> str:
    return f"metrics/{part}.json"


def encode_means(results: Results) -> str:
    means = {"version": stored.VERSION} | results.summary()
    return json.dumps(means, indent=2, ensure_ascii=False) + "\n"


def write_pin(project: Project, pin: Pin) -> None:
    write(project.baseline, encode(pin), durable=True)


def read_pin(project: Project) -> Pin:
    content = stored.present(project.baseline, f"There is no baseline. {PIN}").read_bytes()
    return decode(content, Pin, project.baseline)


def encode(results: Results) -> bytes:
    header = msgspec.to_builtins(msgspec.structs.replace(results, queries=[]))
    del header["queries"]
    rows = msgspec.json.Encoder().encode_lines(results.queries)
    return stored.encode(header | {"seal": _seal(header, rows)}) + rows


def decode(content: bytes, kind: type[R], name: object) -> R:
    fix = PIN if kind is Pin else stored.RECOMPUTE
    header, queries = stored.decode(content, QueryResult, name, fix)
    if header.pop("seal", None) != _seal(header, content.partition(b"\n")[2]):
        raise UserError(f"{name} was edited or merged after ragpin wrote it. {fix}")
    return msgspec.structs.replace(msgspec.convert(header, kind), queries=queries)


def _seal(header: stored.Header, rows: bytes) -> str:
    """A merge can leave one side's header over rows of both, which would pass for a true record."""
    return digest([header, digest(rows.replace(b"\r\n", b"\n"))])
