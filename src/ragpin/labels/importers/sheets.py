"""A row per question or per label: spreadsheets, ragas test sets, and ragpin's own lines."""

import re
from pathlib import Path
from typing import Any

from ragpin.errors import UserError
from ragpin.labels.evalset import EVIDENCE_FIELDS, FIELDS, UNKNOWN_DOCUMENT, Row, made_up_id
from ragpin.labels.importers.finder import Finder
from ragpin.text.records import (
    FLAGS,
    GRADE_FIELDS,
    Record,
    as_grade,
    as_id,
    columns_of,
    field_name,
    first_of,
    listed,
)
from ragpin.text.tables import read_rows
from ragpin.text.wording import some

# Each of our names, and what such a column may be called, best first.
COLUMNS = {
    "query": ("query", "question", "user_input", "input", "query_text", "prompt"),
    "id": ("query_id", "qid", "question_id", "id", "_id"),
    "expected_doc_ids": (
        *("expected_doc_ids", "expected_doc_id", "doc_id", "doc_ids", "document_id", "document"),
        *("documents", "doc", "expected_docs", "expected_doc", "expected_document"),
        *("source", "file", "filename"),
    ),
    "evidence": (
        *("evidence", "quote", "quotes", "reference_contexts", "passage", "contexts", "context"),
    ),
    "relevant_chunk_ids": ("relevant_chunk_ids",),
    "grade": GRADE_FIELDS,
    "start": ("start",),
    "tags": ("tags", "tag", "category", "topic", "synthesizer_name", "evolution_type"),
    "reference_answer": (
        *("reference_answer", "reference", "ground_truth", "expected_answer", "expected_output"),
        "answer",
    ),
    "answer_must_contain": ("answer_must_contain", "must_contain"),
    "unanswerable": ("unanswerable",),
}
_KNOWN = [name for names in COLUMNS.values() for name in names]
_BETWEEN_DOCUMENTS = ",;|\n"
_HOP = re.compile(r"\A<\d+-hop>\s*")  # ragas numbers the contexts of a multi-hop question
_DEFUSED = re.compile(r"\A'(?='*\s*[=+\-@])")  # see report/exports.py


def rows(path: Path, finder: Finder) -> list[Record]:
    written = list(read_rows(path, _KNOWN))
    present = columns_of(written)
    columns = {ours: it for ours, names in COLUMNS.items() if (it := first_of(names, present))}
    foreign = {
        at: _row(record, columns, finder)
        for at, record in enumerate(written)
        if not _is_ours(record.fields)
    }
    _find_documents(list(foreign.values()), finder)
    merged: dict[str, Record] = {}
    records = []
    for at, record in enumerate(written):
        if (row := foreign.get(at)) is None:
            records.append(record)
        elif (first := merged.get(row["id"])) is None:
            records.append(merged.setdefault(row["id"], record._replace(fields=row)))
        elif row.get("query", first.fields.get("query")) != first.fields.get("query"):
            raise UserError(
                f"{record.place}: the ID {row['id']!r} has another question at "
                f"{first.place}. Change one."
            )
        else:
            _merge(first.fields, row)
    return records


def _find_documents(rows: list[Row], finder: Finder) -> None:
    evidence = [it for row in rows for it in row.get("evidence", [])]
    names = [name for row in rows for name in row.get("expected_doc_ids", [])]
    names += [it["doc_id"] for it in evidence if it["doc_id"] != UNKNOWN_DOCUMENT]
    doc_ids = finder.by_names(dict.fromkeys(names))
    for row in rows:
        if isinstance(docs := row.get("expected_doc_ids"), dict):
            row["expected_doc_ids"] = {doc_ids[name]: grade for name, grade in docs.items()}
        elif docs:
            row["expected_doc_ids"] = [doc_ids[name] for name in docs]
    homeless = [it["quote"] for it in evidence if it["doc_id"] == UNKNOWN_DOCUMENT]
    homes = finder.by_text(homeless) if homeless else {}
    for it in evidence:
        if it["doc_id"] != UNKNOWN_DOCUMENT:
            it["doc_id"] = doc_ids[it["doc_id"]]
        elif len(homes[it["quote"]]) == 1:
            it["doc_id"] = homes[it["quote"]][0]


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


def _row(record: Record, columns: dict[str, str], finder: Finder) -> Row:
    place = record.place
    cells = {
        name: _DEFUSED.sub("", value.strip()) if isinstance(value, str) else value
        for name, value in record.fields.items()
    }
    written = {field_name(name): name for name in reversed(cells)}
    ours: Row = {name: cells.pop(written[it]) for name, it in columns.items() if it in written}
    ours = {name: value for name, value in ours.items() if value not in (None, "", [])}
    if "query" not in ours and "id" not in ours:
        raise UserError(
            f"{place}: there is no question among {some(record.fields, 8)}. Add a column `query`."
        )

    row: Row = {"id": as_id(ours.get("id", made_up_id(str(ours.get("query")))), place, "id")}
    row |= {"query": str(ours["query"])} if "query" in ours else {}
    labelled = ours.keys() & {"expected_doc_ids", "evidence", "relevant_chunk_ids"}
    if labelled and ("grade" in ours or columns.get("grade", "grade") != "grade"):
        ours["grade"] = as_grade(ours.get("grade", ""), place, columns["grade"])
    row |= _labels(ours, finder, place)
    for name, separators in (
        ("relevant_chunk_ids", ";|\n"),
        ("tags", ",;|\n"),
        ("answer_must_contain", ";|\n"),
    ):
        row |= {name: listed(ours[name], separators)} if name in ours else {}
    if "grade" in ours and "relevant_chunk_ids" in ours:
        chunks = (as_id(it, place, "a chunk ID") for it in row["relevant_chunk_ids"])
        row["relevant_chunk_ids"] = dict.fromkeys(chunks, ours["grade"])
    if "reference_answer" in ours:
        row["reference_answer"] = str(ours["reference_answer"])
    if flag := FLAGS.get(str(ours.get("unanswerable", False)).lower(), ours.get("unanswerable")):
        row["unanswerable"] = flag
    own = {name: _storable(it) for name, it in cells.items() if it not in (None, "")}
    return row | {name: value for name, value in own.items() if field_name(name) not in FIELDS}


def _labels(ours: Row, finder: Finder, place: str) -> Row:
    named = ours.get("expected_doc_ids", [])
    numbers: Row = {name: _number(ours[name]) for name in ("grade", "start") if name in ours}
    docs: dict[str, Any] | list[str]
    if isinstance(named, dict):
        docs = {as_id(name, place, "doc_id"): grade for name, grade in named.items()}
    else:
        whole = isinstance(named, str) and finder.is_one_name(named, _BETWEEN_DOCUMENTS)
        items = listed(named, "" if whole else _BETWEEN_DOCUMENTS)
        docs = [as_id(it, place, "doc_id") for it in items]
        docs = dict.fromkeys(docs, numbers["grade"]) if "grade" in numbers else docs
    home = next(iter(docs)) if len(docs) == 1 else UNKNOWN_DOCUMENT
    evidence = [_evidence(it, home, numbers, place) for it in listed(ours.get("evidence", []), "")]
    implied = not isinstance(named, dict) and any([it["doc_id"]] == list(docs) for it in evidence)
    labels = {"expected_doc_ids": None if implied else docs, "evidence": evidence}
    return {name: value for name, value in labels.items() if value}


def _evidence(item: object, home: str, numbers: Row, place: str) -> Row:
    given = item if isinstance(item, dict) else {"quote": _HOP.sub("", str(item))}
    row = {"doc_id": home} | {
        spelt if (spelt := field_name(str(name))) in EVIDENCE_FIELDS else str(name): value
        for name, value in given.items()
        if value not in (None, "")
    }
    if "quote" not in row:
        raise UserError(f"{place}: the evidence {item!r} has no quote. Add it.")
    row |= {"doc_id": as_id(row["doc_id"], place, "doc_id"), "quote": str(row["quote"])}
    return row | {name: value for name, value in numbers.items() if name not in row}


def _merge(first: Row, more: Row) -> None:
    for name, value in more.items():
        old = first.setdefault(name, value)
        if name in ("expected_doc_ids", "relevant_chunk_ids") and dict in (type(old), type(value)):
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
