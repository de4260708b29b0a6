"""Stored formats. Each carries a version, and each stage's output the inputs it was made from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from ragpin.errors import UserError
from ragpin.formats.versions import check_version

VERSION = 1
RECOMPUTE = "Run: dvc repro (with --force if DVC sees no change)"

Header = dict[str, Any]


def encode(header: Header, rows: Iterable[object] = ()) -> bytes:
    """Return JSON lines: a header with the version, then the rows."""
    return msgspec.json.Encoder().encode_lines([{"version": VERSION} | header, *rows])


def decode(content: bytes, row: Any, name: object, fix: str) -> tuple[Header, list[Any]]:
    first, _, rest = content.lstrip().partition(b"\n")
    try:
        header = msgspec.json.decode(first, type=dict)
        check_version(header.pop("version", None), VERSION, name)
        return header, msgspec.json.Decoder(row).decode_lines(rest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        problem = "has a merge conflict" if b"<<<<<<< " in content else f"is damaged ({error})"
        raise UserError(f"{name} {problem}. {fix}") from None


def present(path: Path, fix: str = "Run: dvc repro") -> Path:
    if not path.exists():
        raise UserError(f"{path} is missing. {fix}")
    return path
