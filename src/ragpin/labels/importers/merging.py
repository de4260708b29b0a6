"""Several rows of one query, made one without losing what any of them says."""

from collections.abc import Iterable
from typing import Any

from ragpin.errors import UserError
from ragpin.formats.records import Record
from ragpin.labels.evalset import LABEL_FIELDS, Row
from ragpin.labels.importers.account import tell_left_out
from ragpin.text.wording import excerpt

_ONE_TEXT = {"query": "question", "reference_answer": "answer"}
_PHRASE_FIELDS = ("tags", "answer_must_contain")


def merge_rows(records: list[Record]) -> list[Record]:
    """Return a record for each ID, at the place of its first row."""
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record.fields["id"], []).append(record)
    return [group[0]._replace(fields=_merged(group)) for group in groups.values()]


def highest_grades(labels: Iterable[tuple[str, Any]], place: str) -> dict[str, Any]:
    """Give a repeated label its highest grade, as the eval set does, and name the other."""
    grades: dict[str, Any] = {}
    for name, grade in labels:
        earlier = grades.setdefault(name, grade)
        if earlier == grade:
            continue
        if not (isinstance(earlier, int) and isinstance(grade, int)):
            raise UserError(f"{place}: {name} has the grades {earlier!r} and {grade!r}. Keep one.")
        lower, grades[name] = sorted([earlier, grade])
        tell_left_out(f"grade {lower} of {name} ({place}), which also has grade {grades[name]}")
    return grades


def _merged(group: list[Record]) -> Row:
    if len(group) == 1:
        return group[0].fields
    row: Row = {}
    for field in dict.fromkeys(name for record in group for name in record.fields):
        having = [record for record in group if field in record.fields]
        values = _distinct(record.fields[field] for record in having)
        if len(values) == 1:
            row[field] = values[0]
        elif field in _ONE_TEXT:
            row[field] = _only_text(having, field)
        elif field not in LABEL_FIELDS + _PHRASE_FIELDS:
            row[field] = values  # a column of the user's own keeps each row's value
        elif any(isinstance(value, dict) for value in values):
            labels = (label for value in values for label in _graded(value).items())
            row[field] = highest_grades(labels, group[0].place)
        else:
            row[field] = _distinct(entry for value in values for entry in value)
    return row


def _only_text(records: list[Record], field: str) -> Any:
    first = records[0]
    for record in records:
        text = str(record.fields[field])
        if text.split() != str(first.fields[field]).split():
            raise UserError(
                f"{record.place}: the ID {record.fields['id']!r} has another {_ONE_TEXT[field]} at "
                f"{first.place}: {excerpt(str(first.fields[field]))!r}, not {excerpt(text)!r}. "
                "Make them agree, or give each row an ID of its own in a column `id`."
            )
    return first.fields[field]


def _graded(labels: Any) -> dict[str, Any]:
    return labels if isinstance(labels, dict) else dict.fromkeys(labels, 1)


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())
