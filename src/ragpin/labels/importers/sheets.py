"""A row per question or per label: spreadsheets, ragas test sets, and ragpin's own lines."""

import re
from pathlib import Path
from typing import Any

from ragpin.errors import UserError
from ragpin.labels.evalset import FIELDS, UNKNOWN_DOCUMENT, Row, made_up_id
from ragpin.labels.importers.finder import Finder
from ragpin.text.records import Record, as_id, field_name, listed
from ragpin.text.tables import read_rows
from ragpin.text.wording import some

# Each of our names, and what else such a column is called, best first.
COLUMNS = {
    "query": ("question", "user_input", "input", "query_text", "prompt"),
    "id": ("query_id", "qid", "question_id", "_id"),
    "expected_doc_ids": (
        *("expected_doc_id", "doc_id", "doc_ids", "document_id", "document", "documents", "doc"),
        *("expected_docs", "expected_doc", "expected_document", "source", "file", "filename"),
    ),
    "evidence": ("quote", "quotes", "reference_contexts", "passage", "contexts", "context"),
    "relevant_chunk_ids": (),
    "grade": ("relevance",),
    "start": (),
    "tags": ("tag", "category", "topic", "synthesizer_name", "evolution_type"),
    "reference_answer": (
        "reference",
        "ground_truth",
        "expected_answer",
        "expected_output",
        "answer",
    ),
    "answer_must_contain": ("must_contain",),
    "unanswerable": (),
}
_KNOWN = [name for ours, others in COLUMNS.items() for name in (ours, *others)]
_FLAGS = dict.fromkeys(("true", "yes", "y", "x", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "0"), False
)
_HOP = re.compile(r"\A<\d+-hop>\s*")  # ragas numbers the contexts of a multi-hop question
_DEFUSED = re.compile(r"\A'(?='*\s*[=+\-@])")  # see report/exports.py


def rows(path: Path, finder: Finder) -> list[Record]:
    merged: dict[str, Record] = {}
    records = []
    for record in read_rows(path, _KNOWN):
        if _is_ours(record.fields):
            records.append(record)
            continue
        row = _row(record, finder)
        if (first := merged.get(row["id"])) is None:
            records.append(merged.setdefault(row["id"], record._replace(fields=row)))
        elif row.get("query", first.fields.get("query")) != first.fields.get("query"):
            raise UserError(
                f"{record.place}: the ID {row['id']!r} has another question at "
                f"{first.place}. Change one."
            )
        else:
            _merge(first.fields, row)
    homeless = [
        it
        for record in merged.values()
        for it in record.fields.get("evidence", [])
        if it["doc_id"] == UNKNOWN_DOCUMENT
    ]
    homes = finder.by_text([it["quote"] for it in homeless]) if homeless else {}
    for evidence in homeless:
        if len(homes[evidence["quote"]]) == 1:
            evidence["doc_id"] = homes[evidence["quote"]][0]
    return records


def _is_ours(row: Row) -> bool:
    """Such a row is taken as it is."""
    labels = [row.get(name) for name in ("expected_doc_ids", "relevant_chunk_ids", "evidence")]
    evidence = row.get("evidence")
    if isinstance(evidence, list) and not all(isinstance(it, dict) for it in evidence):
        return False
    structured = (
        any(isinstance(it, list | dict) for it in labels) or row.get("unanswerable") is True
    )
    return {"id", "query"} <= row.keys() and structured and not isinstance(row.get("tags"), str)


def _row(record: Record, finder: Finder) -> Row:
    place = record.place
    cells = {
        name: _DEFUSED.sub("", value.strip()) if isinstance(value, str) else value
        for name, value in record.fields.items()
    }
    written = {field_name(name): name for name in reversed(cells) if cells[name] not in (None, "")}
    ours: Row = {}
    for name, others in COLUMNS.items():
        if column := next((written[it] for it in (name, *others) if it in written), None):
            ours[name] = cells.pop(column)
    ours = {name: value for name, value in ours.items() if value not in (None, "", [])}
    if "query" not in ours and "id" not in ours:
        raise UserError(
            f"{place}: there is no question among {some(record.fields, 8)}. Add a column `query`."
        )

    row: Row = {"id": as_id(ours.get("id", made_up_id(str(ours.get("query")))), place, "id")}
    row |= {"query": str(ours["query"])} if "query" in ours else {}
    row |= _labels(ours, finder, place)
    for name, separators in (
        ("relevant_chunk_ids", ";|\n"),
        ("tags", ",;|\n"),
        ("answer_must_contain", ";|\n"),
    ):
        row |= {name: listed(ours[name], separators)} if name in ours else {}
    if "reference_answer" in ours:
        row["reference_answer"] = str(ours["reference_answer"])
    if flag := _FLAGS.get(str(ours.get("unanswerable", False)).lower(), ours.get("unanswerable")):
        row["unanswerable"] = flag
    own = {name: _storable(it) for name, it in cells.items() if it not in (None, "")}
    return row | {name: value for name, value in own.items() if field_name(name) not in FIELDS}


def _labels(ours: Row, finder: Finder, place: str) -> Row:
    named = ours.get("expected_doc_ids", [])
    if isinstance(named, dict):
        return {"expected_doc_ids": {finder.by_name(name): grade for name, grade in named.items()}}
    one_document = isinstance(named, str) and finder.by_name(named) in finder.pages
    docs = [
        finder.by_name(as_id(it, place, "doc_id"))
        for it in listed(named, "" if one_document else ",;|\n")
    ]
    numbers = {name: _number(ours[name]) for name in ("grade", "start") if name in ours}
    if not (quotes := listed(ours.get("evidence", []), "")):
        graded = dict.fromkeys(docs, numbers["grade"]) if "grade" in numbers else docs
        return {"expected_doc_ids": graded} if docs else {}
    homes = docs * len(quotes) if len(docs) == 1 else [UNKNOWN_DOCUMENT] * len(quotes)
    evidence = [
        quote
        if isinstance(quote, dict)
        else {"doc_id": home, "quote": _HOP.sub("", str(quote))} | numbers
        for home, quote in zip(homes, quotes, strict=True)
    ]
    return ({"expected_doc_ids": docs} if len(docs) > 1 else {}) | {"evidence": evidence}


def _merge(first: Row, more: Row) -> None:
    for name, value in more.items():
        old = first.setdefault(name, value)
        if name == "expected_doc_ids" and dict in (type(old), type(value)):
            graded = (
                it if isinstance(it, dict) else dict.fromkeys(it or [], 1) for it in (old, value)
            )
            first[name] = next(graded) | next(graded)
        elif isinstance(old, list) and isinstance(value, list):
            first[name] = old + [item for item in value if item not in old]


def _number(cell: Any) -> Any:
    whole = re.fullmatch(r"(\d+)(?:[.,]0+)?", str(cell))
    return int(whole[1]) if whole else cell


def _storable(value: Any) -> Any:
    return (
        value
        if isinstance(value, str | int | list | dict)
        or (isinstance(value, float) and value == value)
        else str(value)
    )
