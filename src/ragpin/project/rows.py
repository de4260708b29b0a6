"""Committed rows that may have cost money, and the history of calibrations."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from ragpin.errors import UserError
from ragpin.project import formats
from ragpin.project.conflicts import sides
from ragpin.project.files import write
from ragpin.text.records import decode_text, parse_jsonl


class Calibration(msgspec.Struct):
    version: int
    date: date
    judge: str
    passed: bool
    measures: dict[str, dict[str, float | None]]


def read_kept(path: Path, kind: Any) -> list[Any]:
    """After a merge conflict, the rows of both sides."""
    rows = []
    for side in sides(path.read_bytes()) if path.exists() else []:
        for place, _, fields in parse_jsonl(decode_text(side, path), path):
            formats.check_version({"version": fields.get("version", formats.VERSION)}, place)
            try:
                rows.append(msgspec.convert(fields, kind))
            except msgspec.ValidationError as error:
                raise UserError(f"{place}: {error}. Restore the file from Git.") from None
    return rows


def write_kept(path: Path, rows: Iterable[object]) -> None:
    write(path, msgspec.json.Encoder().encode_lines(rows))
