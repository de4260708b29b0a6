"""Committed rows that may have cost money, and the history of calibrations."""

from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from ragpin.answers.cases import Judgement
from ragpin.errors import UserError
from ragpin.formats.records import decode_text, parse_jsonl
from ragpin.formats.versions import check_version
from ragpin.project import stored
from ragpin.project.conflicts import sides
from ragpin.project.layout import Project


class Calibration(msgspec.Struct):
    version: int
    date: date
    judge: str
    passed: bool
    measures: dict[str, dict[str, float | None]]


def read_kept(path: Path, kind: Any) -> list[Any]:
    """Return a file's rows. After a merge conflict, those of both sides can still be reused."""
    rows = []
    for side in sides(path.read_bytes()) if path.exists() else []:
        for place, _, fields in parse_jsonl(decode_text(side, path), path):
            check_version(fields.get("version", 1), stored.VERSION, place)
            try:
                rows.append(
                    kind.from_row(fields) if kind is Judgement else msgspec.convert(fields, kind)
                )
            except msgspec.ValidationError as error:
                raise UserError(f"{place}: {error}. Restore the file from Git.") from None
    return rows


def stored_rows(project: Project, name: str, kind: Any) -> list[Any]:
    """Read the rows that a stage stored under this path, to reuse them."""
    project.git.provide([path := project.root / name])
    return read_kept(path, kind)
