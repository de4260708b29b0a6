"""Committed results: per query, as means, and pinned as the baseline."""

import json
from typing import TypeVar

import msgspec

from ragpin.errors import UserError
from ragpin.gate.pin import Pin
from ragpin.measures.names import Part
from ragpin.measures.results import QueryResult, Results
from ragpin.project import formats
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.text.digest import digest

R = TypeVar("R", bound=Results)

PIN = 'Restore it from Git, or pin the current results: ragpin accept --reason "…"'


def write_results(project: Project, results: Results, part: Part = "retrieval") -> None:
    write(project.results[part], encode(results))
    write(project.means[part], json.dumps(_means(results), indent=2, ensure_ascii=False) + "\n")


def read_results(project: Project, part: Part = "retrieval") -> Results:
    rows, means = formats.present(project.results[part]), formats.present(project.means[part])
    results = decode(rows.read_bytes(), Results, rows)
    try:
        agree = json.loads(means.read_bytes()) == _means(results)
    except ValueError:
        agree = False
    if not agree:
        raise UserError(f"{means} does not hold the means of {rows}. {formats.RECOMPUTE}")
    return results


def write_pin(project: Project, pin: Pin) -> None:
    write(project.baseline, encode(pin), durable=True)


def read_pin(project: Project) -> Pin:
    content = formats.present(project.baseline, f"There is no baseline. {PIN}").read_bytes()
    return decode(content, Pin, project.baseline)


def encode(results: Results) -> bytes:
    header = msgspec.to_builtins(msgspec.structs.replace(results, queries=[]))
    del header["queries"]
    rows = msgspec.json.Encoder().encode_lines(results.queries)
    return formats.encode(header | {"seal": _seal(header, rows)}) + rows


def decode(content: bytes, kind: type[R], name: object) -> R:
    fix = PIN if kind is Pin else formats.RECOMPUTE
    header, queries = formats.decode(content, QueryResult, name, fix)
    if header.pop("seal", None) != _seal(header, content.partition(b"\n")[2]):
        raise UserError(f"{name} was edited or merged after ragpin wrote it. {fix}")
    return msgspec.structs.replace(msgspec.convert(header, kind), queries=queries)


def _seal(header: formats.Header, rows: bytes) -> str:
    """Also makes Git see a conflict when two branches both change the results."""
    return digest([header, digest(rows.replace(b"\r\n", b"\n"))])


def _means(results: Results) -> dict[str, object]:
    return {"version": formats.VERSION} | results.summary()
