"""The text that a cell means, where other tools wrap it in lists, objects or chat messages."""

from typing import Any, NoReturn

import msgspec

from ragpin.errors import UserError
from ragpin.formats.records import field_name, listed, literal
from ragpin.labels.evalset import Row
from ragpin.text.wording import excerpt

_TEXT_KEYS = {"query", "question", "input", "answer", "output", "text", "content", "messages"}
_ROLE_KEYS = ("role", "type")
_USER_ROLES = ("user", "human")


def is_blank(cell: object) -> bool:
    """Tell whether the cell says nothing. In a file that pandas wrote, NaN is such a cell."""
    return cell in (None, "", [], {}) or cell != cell


def as_text(cell: Any, place: str, field: str) -> str:
    """Return the one text that the cell holds, however it is wrapped."""
    return unwrapped(_parsed(cell), place, field)


def as_texts(cell: Any, separators: str, place: str, field: str) -> list[str]:
    """Return the items of a list, or those between the separators."""
    parts = listed(_parsed(cell), separators)
    return [unwrapped(part, place, field) for part in parts if not is_blank(part)]


def as_question(cell: Any, place: str) -> Row:
    """Return the query. Of a conversation it is the user's last turn, and the others are kept."""
    turns = _parsed(cell)
    while isinstance(turns, dict) and len(turns) == 1:
        (turns,) = turns.values()
    if not (isinstance(turns, list) and turns and all(map(_role, turns))):
        return {"query": as_text(cell, place, "the query")}
    asked = [position for position, turn in enumerate(turns) if _role(turn) in _USER_ROLES]
    if not asked:
        _refuse(turns, place, "the query")
    last = turns[asked[-1]]
    row: Row = {"query": unwrapped(last.get("content", last), place, "the query")}
    if earlier := turns[: asked[-1]]:
        row["inputs"] = {"history": earlier}
    if later := turns[asked[-1] + 1 :]:
        row["later_turns"] = later
    return row


def unwrapped(cell: Any, place: str, field: str) -> str:
    """Return the text inside lists of one item and objects of one key, and refuse any other."""
    value = cell
    while isinstance(value, list | tuple | dict):
        parts = value
        if isinstance(value, dict):  # a role only describes the text
            parts = [value[key] for key in value if key not in _ROLE_KEYS or len(value) == 1]
        if len(parts) != 1 or isinstance(parts[0], bool) or is_blank(parts[0]):
            _refuse(cell, place, field)
        (value,) = parts
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _parsed(cell: Any) -> Any:
    """Parse a list or object that a CSV file holds as text. Other JSON may be a question."""
    if not isinstance(cell, str):
        return cell
    value = literal(cell)
    if isinstance(value, dict):
        is_wrapper = any(field_name(str(key)) in _TEXT_KEYS for key in value)
        return value if is_wrapper or not _is_json(cell) else cell
    if isinstance(value, list) and any(isinstance(part, str | list | dict) for part in value):
        return value
    return cell


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text)
    except msgspec.DecodeError:
        return False
    return True


def _role(turn: object) -> str:
    if not isinstance(turn, dict):
        return ""
    role = str(next((turn[key] for key in _ROLE_KEYS if key in turn), "")).lower()
    return "" if role == "text" else role  # a part of one message has the type "text"


def _refuse(cell: object, place: str, field: str) -> NoReturn:
    raise UserError(
        f"{place}: {field} is {excerpt(repr(cell))}, which is not one text. "
        "Write the text alone, and move the rest to a column of its own."
    )
