"""Writing JSON lines."""

import codecs
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ragpin.formats.files import write
from ragpin.text.digest import digest

Row = dict[str, Any]


def write_rows(path: Path, rows: Iterable[object]) -> None:
    """Write a file that only programs edit."""
    write(path, msgspec.json.Encoder().encode_lines(rows))


def rewrite(
    original: bytes, changed: Mapping[int, Row | None] = {}, added: Iterable[Row] = ()
) -> bytes:
    """Replace or remove lines by number and append others. The rest keep every byte."""
    body = original.removeprefix(codecs.BOM_UTF8)
    ending = b"\r\n" if b"\r\n" in body else b"\n"

    def encode(row: Row) -> bytes:
        return json.dumps(row, ensure_ascii=False).encode() + ending

    lines = body.splitlines(keepends=True)
    for number, row in changed.items():
        lines[number - 1] = b"" if row is None else encode(row)
    kept, appended = b"".join(lines), b"".join(map(encode, added))
    if appended and kept and not kept.endswith((b"\n", b"\r")):
        kept += ending
    return original[: len(original) - len(body)] + kept + appended


def insert(original: bytes, rows: list[Row], key: str) -> bytes:
    """Put rows, together, at a place that follows from `key`. The rest keep every byte.

    Git sees a conflict where two branches add lines at one place, as they would at the end.
    """
    lines = original.splitlines(keepends=True)
    after = place_among([line.strip() for line in lines], key)
    return rewrite(b"".join(lines[:after]), added=rows) + b"".join(lines[after:])


def place_among(items: Sequence[bytes | str], key: str) -> int:
    """Return how many of the items stand before a new one, a place that others seldom move."""
    scores = [digest([key, digest(item)]) for item in items]
    return scores.index(max(scores)) + 1 if scores else 0
