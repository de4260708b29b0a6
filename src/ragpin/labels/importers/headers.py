"""Which sheets of a file hold labels, and what each of their columns means."""

import re
from itertools import islice

from ragpin.formats.columns import Aliases, Columns
from ragpin.formats.records import GRADE_FIELDS, Record, field_name, listed
from ragpin.labels.evalset import ANSWER_FIELDS, LABEL_FIELDS, Row
from ragpin.labels.importers.cells import is_blank
from ragpin.locate.names import Finder

COLUMNS: Aliases = {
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
BETWEEN_DOCUMENTS = ",;|\n"

# In a line of an eval set these are the user's own fields, as in `"source": "ticket 12"`.
_EVERYDAY_WORDS = {
    *("source", "file", "filename", "context", "contexts"),
    *("label", "score", "start", "category", "topic"),
}
_EVALSET_COLUMNS: Aliases = {
    field: [name for name in names if name not in _EVERYDAY_WORDS]
    for field, names in COLUMNS.items()
} | {"id": ["id"]}
# "Relevant document" is made of these words. "Retrieved document" is not, and is no label.
_LABEL_WORDS = re.compile(
    r"(?:(?:relevant|expected|correct|gold|golden|ground|truth|reference|target|source"
    r"|document|doc|file|page|article|id|name|path|url|link)s?_?)+"
)
_CELLS_SAMPLED = 100


def columns_by_row(records: list[Record], finder: Finder) -> list[Columns]:
    """Choose once for all of a table's rows, but for each line of an eval set by its own fields."""
    table = _table_columns([record for record in records if not is_ours(record.fields)], finder)
    shapes = dict.fromkeys(tuple(record.fields) for record in records if is_ours(record.fields))
    # An `answer` beside a `reference_answer` in one line is no reference in the others either.
    outranked = {name for shape in shapes for name in Columns(shape, _EVALSET_COLUMNS).others}
    aliases = {
        field: [name for name in names if name == field or name not in map(field_name, outranked)]
        for field, names in _EVALSET_COLUMNS.items()
    }
    lines = {shape: _columns(list(shape), aliases) for shape in shapes}
    return [lines[tuple(record.fields)] if is_ours(record.fields) else table for record in records]


def holds_labels(columns: Columns) -> bool:
    """Tell whether there are questions, and something to judge their hits or answers by."""
    fields = columns.found.keys()
    return "query" in fields and not fields.isdisjoint([*LABEL_FIELDS, *ANSWER_FIELDS])


def is_ours(row: Row) -> bool:
    """Tell whether the row is shaped like a line of an eval set."""
    evidence = row.get("evidence")
    if isinstance(evidence, list) and not all(isinstance(entry, dict) for entry in evidence):
        return False
    structured = row.get("unanswerable") is True or any(
        isinstance(row.get(name), list | dict) for name in LABEL_FIELDS
    )
    return {"id", "query"} <= row.keys() and structured and not isinstance(row.get("tags"), str)


def names_documents(records: list[Record], column: str, finder: Finder) -> bool:
    """Tell whether most of the names in the column are those of documents in the corpus."""
    filled = (cell for record in records if not is_blank(cell := record.fields.get(column)))
    known = [
        finder.knows(str(cell))
        or any(finder.knows(str(name)) for name in listed(cell, BETWEEN_DOCUMENTS))
        for cell in islice(filled, _CELLS_SAMPLED)
    ]
    return any(known) and sum(known) >= len(known) / 2


def _table_columns(records: list[Record], finder: Finder) -> Columns:
    written = list(dict.fromkeys(name for record in records for name in record.fields))
    by_content = [
        field_name(name)
        for name in Columns(written, COLUMNS).others
        if _LABEL_WORDS.fullmatch(field_name(name))
        and field_name(name) not in COLUMNS["id"]
        and names_documents(records, name, finder)
    ]
    documents = [*COLUMNS["expected_doc_ids"], *by_content]
    return _columns(written, {**COLUMNS, "expected_doc_ids": documents})


def _columns(written: list[str], aliases: Aliases) -> Columns:
    """Map the columns. A grade with no label, or a start with no quote, is the user's own."""
    found = Columns(written, aliases).found.keys()
    usable = dict(aliases)
    if found.isdisjoint(LABEL_FIELDS):
        del usable["grade"]
    if "evidence" not in found:
        del usable["start"]
    return Columns(written, usable)
