"""Scoring runs without a project: `ragpin eval`, and the same from Python."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragpin.errors import UserError
from ragpin.formats import trec
from ragpin.formats.columns import Columns, known_names
from ragpin.formats.records import FLAGS, GRADE_FIELDS, Record, as_grade, as_id, field_name, literal
from ragpin.formats.tables import DELIMITED, kind_of, read_rows
from ragpin.gate.changes import Change, change_between
from ragpin.labels.evalset import LABEL_FIELDS, parse_queries
from ragpin.measures import run_files
from ragpin.measures.arrays import Floats
from ragpin.measures.names import Measure
from ragpin.progress import log
from ragpin.text import wording

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pa.Table | pd.DataFrame | Mapping[Any, Any]"
"""A source is a file, a table, or a mapping from query ID to IDs or to `{ID: grade or score}`."""

DEFAULT_MEASURES = ("ndcg@10", "mrr@10", "recall@5", "recall@100", "map")
_LABEL_COLUMNS = run_files.ID_COLUMNS | {"grade": GRADE_FIELDS}
_RUN_COLUMNS = run_files.ID_COLUMNS | run_files.ORDER_COLUMNS
_EVALSET_COLUMNS = {name: (name,) for name in (*LABEL_FIELDS, "unanswerable")}
_TIDY_ID = r"^[!-~]([ -~]*[!-~])?$"

Column: TypeAlias = "list[Any] | pa.Array | pa.ChunkedArray"


@dataclass(frozen=True)
class Evaluation:
    """An evaluation holds the scores of one run, query by query."""

    query_ids: list[str]
    values: dict[str, Floats]
    """Each measure has a value per query, in the order of `query_ids`."""
    missing: int
    """The run has no hits for this many labelled queries. They score 0."""

    @property
    def means(self) -> dict[str, float]:
        return {name: float(values.mean()) for name, values in self.values.items()}

    @property
    def per_query(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.values, pd.Index(self.query_ids, name="query_id"))

    def shortfalls(self, floors: Mapping[str, float]) -> list[str]:
        """Return a message for each mean that is under its floor."""
        if unknown := floors.keys() - self.values.keys():
            raise UserError(f"{min(unknown)} was not computed. Add it to the measures.")
        low = {name: floor for name, floor in floors.items() if self.means[name] < floor - 1e-12}
        return [f"{name} is {self.means[name]:.4f}, under {floor:g}" for name, floor in low.items()]

    def require(self, floors: Mapping[str, float]) -> None:
        """Raise AssertionError when a mean is under its floor, so that a test fails."""
        if shortfalls := self.shortfalls(floors):
            raise AssertionError("; ".join(shortfalls))


def evaluate(
    labels: Source,
    run: Source,
    measures: Iterable[str] = DEFAULT_MEASURES,
    *,
    level: int = 1,
    depth: int | None = None,
) -> Evaluation:
    """Score every labelled query. Grades from `level` up are relevant; `depth` cuts the run."""
    names = [measures] if isinstance(measures, str) else measures
    parsed = {name: _measure(name) for name in names}
    qrels = _labels(labels)
    if not len(qrels):
        raise UserError(f"{_name(labels)} holds no labels. Check the file.")
    hits = _run(run)
    query_ids, parts = run_files.match(qrels, hits, _name(run), depth)
    if len(hits) and not any(len(labelled.item) for _, labelled in parts):
        log.warning(
            "%s has no hit that is labelled for its query, so every measure is 0. "
            "It has document IDs such as %s, and the labels such as %s. Check that both files "
            "name documents in the same way.",
            _name(run),
            _some_ids(hits),
            _some_ids(qrels),
        )
    values = {name: np.zeros(len(query_ids)) for name in parsed}
    for (positions, labelled), (name, measure) in product(parts, parsed.items()):
        values[name][positions] = labelled.measure(measure.name, measure.k, level)
    missing = sum(int((labelled.retrieved == 0).sum()) for _, labelled in parts)
    return Evaluation(query_ids, values, missing)


def compare(before: Evaluation, after: Evaluation) -> list[Change]:
    """Return each measure's change, with a paired t-test."""
    if before.query_ids != after.query_ids:
        raise UserError("The two evaluations have different queries. Use the same labels for both.")
    return [
        change_between(name, "all", values.tolist(), after.values[name].tolist())
        for name, values in before.values.items()
        if name in after.values
    ]


def _measure(name: str) -> Measure:
    measure = Measure.parse(name.lower() if "." in name else f"doc.{name.lower()}")
    if measure.family != "doc":
        raise UserError(f"{name} needs a project's chunks. Here, measures are such as ndcg@10.")
    return measure


def _name(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "The table"


def _some_ids(table: pa.Table) -> str:
    return ", ".join(map(repr, table["doc_id"][:100].unique()[:3].to_pylist()))


def _labels(source: Source) -> pa.Table:
    if not isinstance(source, str | os.PathLike):
        return _table(source, "grade")
    if kind_of(path := Path(source)) not in run_files.ROW_FORMATS:
        return trec.read_qrels(path)
    records = list(read_rows(path, known_names(_LABEL_COLUMNS)))
    evalset = Columns.of(records, _EVALSET_COLUMNS)
    if evalset.found.keys() & LABEL_FIELDS:
        return _from_evalset(records, evalset, path)
    records = [
        record
        for record in records
        if not FLAGS.get(str(evalset.fields(record.fields).get("unanswerable")).lower())
    ]
    if not records:
        return _from_rows([], "grade")
    columns = Columns.of(records, _LABEL_COLUMNS)
    rows = [columns.fields(record.fields) for record in records]
    cells = {name: [row.get(field) for row in rows] for field, name in columns.found.items()}
    return _from_columns(cells, columns, "grade", str(path), lambda row: records[row].place)


def _from_evalset(records: list[Record], columns: Columns, path: Path) -> pa.Table:
    checked = []
    for record in records:
        fields = columns.fields(record.fields)
        if kind_of(path) in DELIMITED:
            fields = {name: _list_in(cell, record.place) for name, cell in fields.items()}
        # A project refuses a query with no labels. Here it is left out, as an unanswerable one is.
        if all(fields.get(name) in (None, "", [], {}) for name in LABEL_FIELDS):
            fields["unanswerable"] = True
        checked.append(record._replace(fields=columns.rest(record.fields) | fields))
    queries = parse_queries(checked)
    if unlabelled := [query.id for query in queries if query.unanswerable]:
        left_out = wording.queries(len(unlabelled))
        log.info("Left out %s with no labels: %s", left_out, wording.some(unlabelled))
    rows = [
        (query.id, label.doc_id, label.grade)
        for query in queries
        if not query.unanswerable
        for label in query.labels
    ]
    return _from_rows(rows, "grade")


def _list_in(cell: str, place: str) -> object:
    """Read a cell's list. With no corpus to ask, `a, b` may be one ID or two, and is refused."""
    value = literal(cell)
    if isinstance(value, str) and any(separator in value for separator in ",;|\n"):
        raise UserError(f'{place}: {cell!r} may be one ID or several. Write a list: ["a", "b"]')
    return value


def _run(source: Source) -> pa.Table:
    if not isinstance(source, str | os.PathLike):
        return _table(source, "score")
    if kind_of(path := Path(source)) not in run_files.ROW_FORMATS:
        return trec.read_run(path)
    return _table(run_files.read_hits(path), "score")


def _table(source: Any, value: str) -> pa.Table:
    """Return the columns query_id, doc_id and `value`, which is "grade" or "score"."""
    if isinstance(source, Mapping):
        rows = [
            (query, *hit) for query, hits in source.items() for hit in _pairs(query, hits, value)
        ]
        return _from_rows(rows, value)
    names = source.column_names if isinstance(source, pa.Table) else source.columns
    cells = {str(name): source[name] for name in names}
    columns = Columns(cells, _LABEL_COLUMNS if value == "grade" else _RUN_COLUMNS)
    name = "The table"
    return _from_columns(cells, columns, value, name, lambda row: f"{name}, row {row + 1}")


def _from_columns(
    cells: dict[str, Any], columns: Columns, value: str, name: str, where: Callable[[int], str]
) -> pa.Table:
    """Check the cells and make the table. `where` gives the place of a row, for messages."""
    found, ids = columns.found, {}
    for field in run_files.ID_COLUMNS:
        if field not in found:
            names = ", ".join([*found.values(), *columns.others])
            raise UserError(f"{name}: every row needs a {field}. The columns are: {names}.")
        ids[field] = _ids(_column(cells[found[field]]), where, found[field])
    size = len(ids["doc_id"])
    if "grade" in found:
        given = _grades(_column(cells[found["grade"]]), where, field_name(found["grade"]))
    elif value == "grade":
        given = np.ones(size, np.int64)
        if columns.others:
            unread = ", ".join(columns.others)
            log.warning("%s has no grades, so every label is relevant. Not read: %s.", name, unread)
    elif "score" in found:
        given = _numbers(_column(cells[found["score"]]), where, "score")
    elif "rank" in found:
        given = pc.negate(_numbers(_column(cells[found["rank"]]), where, "rank"))
    else:
        given = -np.arange(size, dtype=float)
        run_files.warn_of_row_order(name, columns)
    return pa.table(ids | {value: given})


def _pairs(query: object, hits: Any, value: str) -> Iterable[tuple[object, object]]:
    if isinstance(hits, Mapping):
        return hits.items()
    hits = [hits] if isinstance(hits, str | int) else hits
    if not isinstance(hits, Iterable) or (value == "score" and isinstance(hits, set | frozenset)):
        raise UserError(f"Query {query} has {wording.excerpt(repr(hits))}. Give a list of IDs.")
    pairs = []
    for rank, hit in enumerate(hits):
        fields = hit if isinstance(hit, Mapping) else {"doc_id": hit}
        doc_id = fields.get("doc_id", fields.get("id"))
        pairs.append((doc_id, fields.get("grade", 1) if value == "grade" else -rank))
    return pairs


def _from_rows(rows: list[Any], value: str) -> pa.Table:
    names = ("query_id", "doc_id", value)
    cells = {name: [row[column] for row in rows] for column, name in enumerate(names)}
    columns = Columns(names, {name: (name,) for name in names})
    name = "The labels" if value == "grade" else "The run"
    return _from_columns(cells, columns, value, name, lambda row: f"{name}, query {rows[row][0]}")


def _column(cells: Any) -> Column:
    """Return an Arrow array where the cells are of one type, and else a list."""
    if isinstance(cells, pa.ChunkedArray):
        return cells
    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError):
        return list(cells)


def _cells(column: Column) -> list[Any]:
    return column if isinstance(column, list) else column.to_pylist()


def _ids(column: Column, where: Callable[[int], str], field: str) -> Column:
    if not isinstance(column, list) and len(column) and not column.null_count:
        is_text = column.type in (pa.string(), pa.large_string())
        if pa.types.is_integer(column.type) or (
            is_text and pc.all(pc.match_substring_regex(column, _TIDY_ID)).as_py()
        ):
            return column.cast(pa.string())
    ids = [as_id(cell, where(row), field) for row, cell in enumerate(_cells(column))]
    return pa.array(ids, pa.string())


def _grades(column: Column, where: Callable[[int], str], field: str) -> Column:
    if not isinstance(column, list) and pa.types.is_integer(column.type) and not column.null_count:
        return column.cast(pa.int64())
    grades = [as_grade(cell, where(row), field) for row, cell in enumerate(_cells(column))]
    return pa.array(grades, pa.int64())


def _numbers(column: Column, where: Callable[[int], str], field: str) -> Column:
    with suppress(pa.ArrowException):
        if not isinstance(column, list) and not column.null_count:
            return column.cast(pa.float64())
    numbers = []
    for row, cell in enumerate(_cells(column)):
        try:
            numbers.append(float(cell))
        except (TypeError, ValueError):
            raise UserError(f"{where(row)}: {field} is {cell!r}. Give a number.") from None
    return pa.array(numbers, pa.float64())
