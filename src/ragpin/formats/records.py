"""Reading the text files that people hand to ragpin."""

import ast
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import msgspec

from ragpin.errors import UserError

GRADE_FIELDS = ("grade", "relevance", "relevant", "label", "rel", "score")
FLAGS = dict.fromkeys(("true", "yes", "y", "x", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\d++"""

OnBadRow = Callable[[UserError], None]
"""A reader hands this the error of each bad row, and reads on unless it raises."""


class Record(NamedTuple):
    """A record is one row of a file, with where it came from."""

    place: str
    """This names the file and the line, for messages."""
    line: int
    fields: dict[str, Any]


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path)
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None


def decode_text(content: bytes, name: object) -> str:
    """Decode UTF-8, dropping any byte-order mark and making every line ending LF."""
    try:
        return unix_lines(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def parse_jsonl(text: str, name: object) -> Iterator[Record]:
    return parse_json_lines(text.split("\n"), name)


def refuse(error: UserError) -> NoReturn:
    raise error from None


def parse_json_lines(
    lines: Iterable[str], name: object, on_bad: OnBadRow = refuse
) -> Iterator[Record]:
    """Yield the JSON object on each line that is not blank."""
    decode = msgspec.json.Decoder(dict).decode
    for number, line in enumerate(lines, 1):
        line = line.strip().lstrip("\ufeff")
        if not line:
            continue
        try:
            yield Record(f"{name}:{number}", number, decode(line))
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"{error}. Write one complete JSON object per line."
            if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
                problem = "a merge conflict. Resolve it first."
            on_bad(UserError(f"{name}:{number}: {problem}"))


@lru_cache(maxsize=4096)
def field_name(name: str) -> str:
    """Spell a field's name as ragpin does, whatever its case and spacing."""
    return "_".join(name.lower().replace("-", " ").replace("\ufeff", "").split())


def as_grade(value: object, place: str, field: str) -> int:
    """Read a whole number, yes or no. A blank is 1 only under `grade`: elsewhere it may be no."""
    text = "" if value is None else str(value).strip().lower()
    if whole := re.fullmatch(r"(-?\d{1,18})(?:[.,]0+)?", text):
        return int(whole[1])
    if text in FLAGS or (not text and field == "grade"):
        return int(FLAGS.get(text, True))
    raise UserError(
        f"{place}: {field} is {value!r}. Give a whole number, yes or no; "
        "or rename the column if it holds no grades."
    )


def as_id(value: object, place: str, field: str) -> str:
    """Read an ID as a string: 7 equals "7", while "007" and "NA" stay as they are."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise UserError(f"{place}: {field} is {value!r}. Give a string or a whole number.")
    return unicodedata.normalize("NFC", str(value).strip())


def literal(cell: Any) -> Any:
    """Return the list or object that a cell spells in JSON, Python or NumPy, or else the cell."""
    if not (isinstance(cell, str) and cell.startswith(("[", "{", "("))):
        return cell
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(cell)
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        spaced = re.fullmatch(rf"\[(?:\s*+(?:{_ITEM}))++\s*\]", cell)  # NumPy has no commas
        value = ast.literal_eval(f"[{','.join(re.findall(_ITEM, cell))}]" if spaced else cell)
        if isinstance(value, list | dict):
            return value
        if isinstance(value, tuple | set):
            return sorted(value) if isinstance(value, set) else list(value)
    return cell


def listed(cell: Any, separators: str) -> list[Any]:
    """Return a cell's items, whether it is a list, spells one, or has separators between them."""
    if isinstance(cell, str) and cell.startswith("[") and isinstance(items := literal(cell), list):
        is_list = separators or all(isinstance(item, str | list | dict | None) for item in items)
        cell = items if is_list else cell
    if isinstance(cell, str) and separators:
        return [item.strip() for item in re.split(f"[{separators}]", cell) if item.strip()]
    return cell if isinstance(cell, list) else [cell]
