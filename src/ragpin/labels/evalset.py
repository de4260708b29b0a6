"""The eval set: queries and their labels, as people write them."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ragpin.errors import UserError
from ragpin.formats.records import Record, as_id, field_name, parse_jsonl, read_text
from ragpin.text.digest import digest

Row = dict[str, Any]

LABEL_FIELDS = ("expected_doc_ids", "evidence", "relevant_chunk_ids")
ANSWER_FIELDS = ("answer_must_contain", "reference_answer", "unanswerable")
FIELDS = ("id", "query", *LABEL_FIELDS, *ANSWER_FIELDS, "tags")
EVIDENCE_FIELDS = ("doc_id", "quote", "grade", "start")
HIGHEST_GRADE = 1000
# An importer's stand-in for the document of a quote that no single document has.
UNKNOWN_DOCUMENT = "?"


class Label(msgspec.Struct, frozen=True):
    """A label is a quote in a document, a whole document, or a chunk yet to become a quote."""

    doc_id: str
    grade: int = 1
    quote: str | None = None
    start: int | None = None
    chunk_id: str | None = None
    written: Row = {}
    """This is the evidence as it stands in the file, with any fields of the user's own."""


class Query(msgspec.Struct, frozen=True):
    id: str
    text: str
    labels: list[Label]
    tags: list[str]
    must_contain: list[str]
    reference_answer: str | None
    unanswerable: bool
    source: Record


def read_queries(path: Path) -> list[Query]:
    return parse_queries(parse_jsonl(read_text(path), path))


def parse_queries(records: Iterable[Record]) -> list[Query]:
    queries: dict[str, Query] = {}
    for record in records:
        query = parse_query(record)
        if query.id in queries:
            raise UserError(
                f"{record.place}: the query ID {query.id!r} is already used at "
                f"{queries[query.id].source.place}. Give each query its own ID."
            )
        queries[query.id] = query
    return list(queries.values())


def parse_query(record: Record) -> Query:
    place = record.place
    row = _respelt(record.fields, FIELDS, place)
    text = _text(_required(row, "query", place), place, "query")
    labels = [
        *(Label(name, grade) for name, grade in _graded(row, "expected_doc_ids", place)),
        *(_evidence(entry, place) for entry in _listed(row.get("evidence"))),
        *(
            Label(name.rpartition("#")[0], grade, chunk_id=name)
            for name, grade in _graded(row, "relevant_chunk_ids", place)
        ),
    ]
    reference, phrases = row.get("reference_answer"), _listed(row.get("answer_must_contain"))
    query = Query(
        as_id(_required(row, "id", place), place, "id"),
        text,
        labels,
        sorted({_tag(tag, place) for tag in _listed(row.get("tags"))}),
        [_text(phrase, place, "answer_must_contain") for phrase in phrases],
        None if reference in (None, "") else _text(reference, place, "reference_answer"),
        _convert(row.get("unanswerable") or False, bool, place, "unanswerable"),
        record._replace(fields=row),
    )
    if query.unanswerable and any(label.grade for label in labels):
        raise UserError(f"{place}: an unanswerable query has labels. Remove one or the other.")
    if not (labels or query.unanswerable or query.must_contain or query.reference_answer):
        raise UserError(
            f"{place}: query {query.id} has no labels. Add expected_doc_ids or evidence, "
            "or set unanswerable to true."
        )
    return query


def made_up_id(question: str) -> str:
    """Return an ID for a row with none. It stays when the file is sorted or imported again."""
    return f"q-{digest(' '.join(question.split()))[:10]}"


def check_together(labelled: list[Query], generated: list[Query], name: object) -> None:
    """Refuse a project with no labels at all, and an ID that a generated query also has."""
    if not any(query.labels for query in labelled + generated):
        raise UserError(
            f"{name} holds no labelled queries, and none were generated. "
            "Add some, or set synth.kind to offline."
        )
    taken = {query.id for query in generated}
    for query in labelled:
        if query.id in taken:
            raise UserError(
                f"{query.source.place}: {query.id} is a generated query's ID. Give it its own."
            )


def content_digest(queries: Iterable[Query]) -> str:
    """Return a hash that ignores the file's layout and order, and the user's own fields."""
    return digest(
        {query.id: [query.source.fields.get(name) for name in FIELDS] for query in queries}
    )


def with_labels(query: Query, labels: list[Label]) -> Row:
    """Return the query's row with other labels, and all else as it was written."""
    row = dict(query.source.fields)
    docs: dict[str, int] = {}
    for label in labels:
        if label.quote is None and label.chunk_id is None:
            docs[label.doc_id] = max(label.grade, docs.get(label.doc_id, 0))
    chunks = {label.chunk_id: label.grade for label in labels if label.chunk_id}
    for field, graded in (("expected_doc_ids", docs), ("relevant_chunk_ids", chunks)):
        if list(graded.items()) != _graded(row, field, query.source.place):
            # A list has no place for grades, and would turn "not relevant" into relevant.
            needs_grades = any(grade != 1 for grade in graded.values())
            as_list = not (needs_grades or isinstance(row.get(field), dict))
            row[field] = list(graded) if as_list else graded
    row["evidence"] = [evidence_row(label) for label in labels if label.quote is not None]
    return {name: value for name, value in row.items() if value or name not in LABEL_FIELDS}


def evidence_row(label: Label) -> Row:
    """Return a quote's label as the eval set writes it."""
    row = label.written | {"doc_id": label.doc_id, "quote": label.quote}
    if label.grade != 1:
        row["grade"] = label.grade
    if label.start is not None:
        row["start"] = label.start
    return row


def _evidence(entry: object, place: str) -> Label:
    if not isinstance(entry, dict):
        raise UserError(f'{place}: evidence is {entry!r}. Write {{"doc_id": …, "quote": …}}.')
    row = _respelt(entry, EVIDENCE_FIELDS, place)
    start = row.get("start")
    return Label(
        as_id(_required(row, "doc_id", place), place, "doc_id"),
        _grade(row.get("grade"), place),
        _text(_required(row, "quote", place), place, "quote"),
        None if start is None else _convert(start, int, place, "start"),
        written=row,
    )


def _tag(value: object, place: str) -> str:
    """Tags become keys of the metrics files, where DVC cannot take a control character."""
    tag = as_id(value, place, "a tag")
    if re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", tag):
        raise UserError(f"{place}: the tag {tag!r} has a control character. Remove it.")
    return tag


def _graded(row: Row, field: str, place: str) -> list[tuple[str, int]]:
    value = row.get(field)
    pairs = value.items() if isinstance(value, dict) else ((name, 1) for name in _listed(value))
    graded: dict[str, int] = {}
    for written, grade in pairs:
        name = as_id(written, place, field)
        graded[name] = max(_grade(grade, place), graded.get(name, 0))
    return list(graded.items())


def _grade(value: object, place: str) -> int:
    grade = 1 if value is None else _convert(value, int, place, "grade")
    if not 0 <= grade <= HIGHEST_GRADE:
        raise UserError(f"{place}: grade is {value!r}. Use 0 for not relevant, and 1, 2, … above.")
    return grade


def _respelt(row: Row, known: tuple[str, ...], place: str) -> Row:
    """Mend or refuse a misspelt field, which would pass for the user's own and lose its labels."""
    if all(name in known for name in row):
        return row
    respelt: Row = {}
    for name, value in row.items():
        spelt = field_name(name)
        respelt[spelt if spelt in known and spelt not in (*row, *respelt) else name] = value
    for name in respelt:
        if meant := _meant(name, tuple(field for field in known if field not in respelt)):
            raise UserError(f"{place}: {name!r} is not a field. Did you mean {meant!r}? Rename it.")
    return respelt


@cache
def _meant(name: str, absent: tuple[str, ...]) -> str | None:
    return next(iter(get_close_matches(field_name(name), absent, n=1, cutoff=0.85)), None)


def _required(row: Row, field: str, place: str) -> object:
    if row.get(field) is None:
        raise UserError(f"{place}: the field {field!r} is missing. Add it.")
    return row[field]


def _listed(value: object) -> list[Any]:
    if value in (None, ""):
        return []
    return value if isinstance(value, list) else [value]


def _text(value: object, place: str, field: str) -> str:
    is_text = isinstance(value, str | int | float) and not isinstance(value, bool)
    if not is_text or not str(value).strip():
        raise UserError(f"{place}: {field} is {value!r}. Give some text.")
    return str(value)


def _convert(value: object, kind: type[Any], place: str, field: str) -> Any:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        wanted = "true or false" if kind is bool else "a whole number"
        raise UserError(f"{place}: {field} is {value!r}. Give {wanted}.") from None
