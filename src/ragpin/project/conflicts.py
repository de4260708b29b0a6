"""Files that a Git merge left with conflict markers."""

import re
from typing import Any

from ragpin.errors import UserError
from ragpin.formats.jsonl import rewrite
from ragpin.formats.records import as_id, decode_text, parse_jsonl

_CONFLICT = re.compile(
    rb"^<{7} [^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7} [^\n]*\n?",
    re.DOTALL | re.MULTILINE,
)


def sides(content: bytes) -> list[bytes]:
    """Return the file as each side has it, or only the file itself where there is no conflict."""
    if b"<<<<<<< " not in content or not _CONFLICT.search(content):
        return [content]
    return [_CONFLICT.sub(side, content) for side in (rb"\1", rb"\2")]


def merge_rows(base: bytes, ours: bytes, theirs: bytes, name: object) -> bytes:
    """Merge JSON lines by ID and field, where Git saw only neighbouring lines."""
    old, mine, other = (
        {
            as_id(record.fields.get("id"), record.place, "id"): record
            for record in parse_jsonl(decode_text(side, name), name)
        }
        for side in (base, ours, theirs)
    )
    changed, added = {}, []
    for row_id in mine | other:
        versions = [side[row_id].fields if row_id in side else None for side in (old, mine, other)]
        clash = f"{name}: both sides changed {row_id}. Resolve the conflict."
        row = _merge(versions[0], versions[1], versions[2], clash)
        if row_id not in mine:
            added += [row] if row else []
        elif row != versions[1]:
            changed[mine[row_id].line] = row
    return rewrite(ours, changed, added)


def _merge(base: Any, ours: Any, theirs: Any, clash: str) -> Any:
    if _meaning(theirs) in (_meaning(base), _meaning(ours)):
        return ours
    if _meaning(ours) == _meaning(base):
        return theirs
    if all(isinstance(side, dict) for side in (base, ours, theirs)):
        merged = {
            key: _merge(base.get(key), ours.get(key), theirs.get(key), clash)
            for key in ours | theirs
        }
        return {key: value for key, value in merged.items() if value is not None}
    if all(isinstance(side, list) and len(side) == len(base) for side in (base, ours, theirs)):
        return [_merge(*items, clash) for items in zip(base, ours, theirs, strict=True)]
    raise UserError(clash)


def _meaning(value: Any) -> Any:
    """Leave out `start` offsets, which both sides keep current and the migration sets anew."""
    if isinstance(value, dict):
        return {
            key: _meaning(inner)
            for key, inner in value.items()
            if not (key == "start" and "quote" in value)
        }
    return [_meaning(item) for item in value] if isinstance(value, list) else value
