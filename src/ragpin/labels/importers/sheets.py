"""A row per question or per label: spreadsheets, ragas test sets, and ragpin's own lines."""

from pathlib import Path

from ragpin.formats.columns import Columns, known_names
from ragpin.formats.records import Record
from ragpin.formats.tables import DELIMITED, SHEETS, Table, kind_of, read_tables
from ragpin.labels.evalset import UNKNOWN_DOCUMENT, Row
from ragpin.labels.importers.account import (
    tell_columns,
    tell_left_out,
    tell_long_questions,
    tell_total,
)
from ragpin.labels.importers.headers import (
    COLUMNS,
    columns_by_row,
    holds_labels,
    is_ours,
    names_documents,
)
from ragpin.labels.importers.merging import highest_grades, merge_rows
from ragpin.labels.importers.rows import converted, storable
from ragpin.locate.names import Finder
from ragpin.locate.scan import documents_holding
from ragpin.progress import log
from ragpin.text.wording import count


def rows(path: Path, finder: Finder) -> list[Record]:
    """Return a record for each query in the file's tables."""
    whole: list[Record] = []
    partial: list[Record] = []
    foreign: list[Row] = []
    for position, (record, columns) in enumerate(_rows_with_columns(path, finder), 1):
        if _needs_no_change(record.fields, columns):
            row = storable(record.fields)
        else:
            row = storable(converted(record, columns, finder))
            foreign.append(row)
        # A row is known by its line, and each sheet numbers its own from 1.
        line = position if kind_of(path) in SHEETS else record.line
        (whole if is_ours(record.fields) else partial).append(Record(record.place, line, row))
    _find_documents(foreign, finder, path)
    records = sorted([*whole, *merge_rows(partial)], key=lambda record: record.line)
    tell_total([*whole, *partial], records)
    if kind_of(path) in DELIMITED:
        tell_long_questions(records)
    return records


def _rows_with_columns(path: Path, finder: Finder) -> list[tuple[Record, Columns]]:
    """Return the rows of every sheet that holds labels, and account for each sheet and column."""
    tables = read_tables(path, known_names(COLUMNS), hand_typed=True)
    # This one is read in any case, so that its rows can say what they lack.
    likeliest = max(tables, key=_fit)
    found: list[tuple[Record, Columns]] = []
    for table in tables:
        has_questions = "query" in Columns(table.header, COLUMNS).found and not table.hidden
        records = list(table.rows) if table is likeliest or has_questions else []
        choices = columns_by_row(records, finder)
        if table is likeliest or any(map(holds_labels, choices)):
            _tell_table(table, records, list(dict.fromkeys(choices)), finder)
            found += zip(records, choices, strict=True)
        else:
            why = "it is hidden" if table.hidden else "it has no questions with labels"
            log.warning("Did not read %s (%s): %s.", table.name, count(table.size, "row"), why)
    return found


def _fit(table: Table) -> tuple[bool, bool, int]:
    """Rank a table by how likely it is to be the one with the labels."""
    is_shown = table.known > 0 and not table.hidden
    return is_shown, holds_labels(Columns(table.header, COLUMNS)), table.known


def _tell_table(
    table: Table, records: list[Record], choices: list[Columns], finder: Finder
) -> None:
    log.info("Read %s: %s", table.name, count(len(records), "row"))
    tell_columns(choices)
    for what in table.left_out:
        tell_left_out(what)
    for name in dict.fromkeys(name for columns in choices for name in columns.others):
        if names_documents(records, name, finder):
            log.warning("  %s names documents. If they are labels, move them to `doc_id`.", name)


def _needs_no_change(row: Row, columns: Columns) -> bool:
    """A line of an eval set is taken as it is, unless part of it is named or wrapped otherwise."""
    renamed = any(name != field or field == "grade" for field, name in columns.found.items())
    wrapped = any(isinstance(row.get(name), list | dict) for name in ("query", "reference_answer"))
    return is_ours(row) and not renamed and not wrapped


def _find_documents(rows: list[Row], finder: Finder, path: Path) -> None:
    """Put the corpus's IDs in place of the file's names, and find the documents of bare quotes."""
    evidence = [label for row in rows for label in row.get("evidence", [])]
    names = [name for row in rows for name in row.get("expected_doc_ids", [])]
    names += [label["doc_id"] for label in evidence if label["doc_id"] != UNKNOWN_DOCUMENT]
    doc_ids = finder.by_names(dict.fromkeys(names))
    for row in rows:
        if isinstance(docs := row.get("expected_doc_ids"), dict):
            labels = ((doc_ids[name], grade) for name, grade in docs.items())
            row["expected_doc_ids"] = highest_grades(labels, f"{path}, query {row['id']}")
        elif docs:
            row["expected_doc_ids"] = [doc_ids[name] for name in docs]
    homeless = [label["quote"] for label in evidence if label["doc_id"] == UNKNOWN_DOCUMENT]
    homes = documents_holding(finder.pages, homeless) if homeless else {}
    for label in evidence:
        if label["doc_id"] != UNKNOWN_DOCUMENT:
            label["doc_id"] = doc_ids[label["doc_id"]]
        elif len(homes[label["quote"]]) == 1:
            label["doc_id"] = homes[label["quote"]][0]
