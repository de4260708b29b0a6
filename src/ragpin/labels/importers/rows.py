"""One row of somebody's file, as a row of the eval set."""

import json
import re
from typing import Any

from ragpin.errors import UserError
from ragpin.formats.columns import Columns
from ragpin.formats.records import FLAGS, Record, as_grade, as_id, field_name, listed, literal
from ragpin.labels.evalset import FIELDS, LABEL_FIELDS, UNKNOWN_DOCUMENT, Row, made_up_id
from ragpin.labels.importers.cells import as_question, as_text, as_texts, is_blank, unwrapped
from ragpin.labels.importers.headers import BETWEEN_DOCUMENTS, is_ours
from ragpin.locate.names import Finder
from ragpin.text.wording import some

_EVIDENCE_COLUMNS = {
    "doc_id": ("doc_id",),
    "quote": ("quote", "text", "content", "page_content", "passage", "context"),
    "grade": ("grade",),
    "start": ("start",),
}
_HOP = re.compile(r"\A<\d+-hop>\s*")  # ragas numbers the contexts of a multi-hop question
_DEFUSED = re.compile(r"\A'(?='*\s*[=+\-@])")  # see report/exports.py


def converted(record: Record, columns: Columns, finder: Finder) -> Row:
    """Return the row under our names. Its documents are still named as the file names them."""
    place = record.place
    cells = {
        name: _DEFUSED.sub("", value.strip()) if isinstance(value, str) else value
        for name, value in record.fields.items()
    }
    ours = {name: cell for name, cell in columns.fields(cells).items() if not is_blank(cell)}
    if "query" not in ours and "id" not in ours:
        raise UserError(
            f"{place}: there is no question among {some(record.fields, 8)}. Add a column `query`."
        )
    question = as_question(ours["query"], place) if "query" in ours else {}
    row: Row = {"id": as_id(ours["id"], place, "id") if "id" in ours else _id_for(question)}
    row |= question

    grade_column = field_name(columns.found.get("grade", "grade"))
    if ours.keys() & LABEL_FIELDS and ("grade" in ours or grade_column != "grade"):
        ours["grade"] = as_grade(ours.get("grade", ""), place, grade_column)
    row |= _labels(ours, finder, place, is_ours(record.fields))
    for name, separators in (("tags", ",;|\n"), ("answer_must_contain", ";|\n")):
        if name in ours:
            row[name] = as_texts(ours[name], separators, place, name)
    if "reference_answer" in ours:
        row["reference_answer"] = as_text(ours["reference_answer"], place, "the answer")
    if flag := FLAGS.get(str(ours.get("unanswerable", False)).lower(), ours.get("unanswerable")):
        row["unanswerable"] = flag

    for name, cell in columns.rest(cells).items():
        if is_blank(cell) or field_name(name) in FIELDS:
            continue
        if name in row:
            raise UserError(f"{place}: {name} is where the query's other turns go. Rename it.")
        row[name] = cell
    return row


def storable(row: Row) -> Row:
    """Return the row with dates, and other values that JSON lacks, as text."""
    return json.loads(json.dumps(row, default=str), parse_constant=lambda _: None)


def _id_for(question: Row) -> str:
    """Two conversations that end in the same words are two queries."""
    history = json.dumps(question["inputs"], default=str) if "inputs" in question else ""
    return made_up_id(history + question["query"])


def _labels(ours: Row, finder: Finder, place: str, is_evalset_line: bool) -> Row:
    numbers: Row = {name: _number(ours[name]) for name in ("grade", "start") if name in ours}
    named = ours.get("expected_doc_ids", [])
    whole = isinstance(named, str) and finder.is_one_name(named, BETWEEN_DOCUMENTS)
    docs = _ids(named, "" if whole else BETWEEN_DOCUMENTS, numbers, place, "doc_id")
    chunks = _ids(ours.get("relevant_chunk_ids", []), ";|\n", numbers, place, "a chunk ID")
    home = next(iter(docs)) if len(docs) == 1 else UNKNOWN_DOCUMENT
    quotes = (quote for quote in listed(ours.get("evidence", []), "") if not is_blank(quote))
    evidence = [_evidence(quote, home, numbers, place) for quote in quotes]
    # In a sheet, the document beside a quote says where the quote is, and is no second label.
    is_own_label = is_evalset_line or isinstance(named, dict)
    implied = not is_own_label and any([entry["doc_id"]] == list(docs) for entry in evidence)
    labels = {
        "expected_doc_ids": None if implied else docs,
        "evidence": evidence,
        "relevant_chunk_ids": chunks,
    }
    return {name: value for name, value in labels.items() if value}


def _ids(cell: Any, separators: str, numbers: Row, place: str, field: str) -> Row | list[str]:
    """Return a list of IDs, or a map from ID to grade where the cell or its row gives grades."""
    if isinstance(graded := literal(cell), dict):
        return {as_id(name, place, field): grade for name, grade in graded.items()}
    ids = [as_id(name, place, field) for name in listed(cell, separators)]
    return dict.fromkeys(ids, numbers["grade"]) if "grade" in numbers else ids


def _evidence(cell: Any, home: str, numbers: Row, place: str) -> Row:
    written = literal(cell)
    given = written if isinstance(written, dict) else {}
    given = {str(name): value for name, value in given.items() if not is_blank(value)}
    columns = Columns(given, _EVIDENCE_COLUMNS)
    if "quote" in columns.found:
        row = {"doc_id": home} | columns.fields(given) | columns.rest(given)
    elif isinstance(cell, dict):
        raise UserError(f"{place}: the evidence {cell!r} has no quote. Add it.")
    else:  # text, even if it looks like an object: documents have code in them
        row = {"doc_id": home, "quote": cell}
    row["doc_id"] = as_id(row["doc_id"], place, "doc_id")
    row["quote"] = _HOP.sub("", unwrapped(row["quote"], place, "a quote"))
    return row | {name: value for name, value in numbers.items() if name not in row}


def _number(cell: Any) -> Any:
    whole = re.fullmatch(r"(\d+)(?:[.,]0+)?", str(cell))
    return int(whole[1]) if whole else cell
