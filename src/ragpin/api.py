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
from ragpin.gate.changes import Change, change_between
from ragpin.labels.evalset import parse_queries
from ragpin.measures import rankings, trec
from ragpin.measures.arrays import Floats
from ragpin.measures.names import Measure
from ragpin.text.records import (
    FLAGS,
    GRADE_FIELDS,
    as_grade,
    as_id,
    columns_of,
    field_name,
    first_of,
)
from ragpin.text.tables import kind_of, read_rows

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pa.Table | pd.DataFrame | Mapping[Any, Any]"
"""A file, a table, or a mapping from query ID to a list of IDs or to `{ID: grade or score}`."""

DEFAULT_MEASURES = ("ndcg@10", "mrr@10", "recall@5", "recall@100", "map")
_TIDY_ID = r"^[!-~]([ -~]*[!-~])?$"

Column: TypeAlias = "list[Any] | pa.Array | pa.ChunkedArray"


@dataclass(frozen=True)
class Evaluation:
    query_ids: list[str]
    values: dict[str, Floats]
    """For each measure, a value per query."""
    missing: int
    """Labelled queries that the run has no hits for. They score 0."""

    @property
    def means(self) -> dict[str, float]:
        return {name: float(values.mean()) for name, values in self.values.items()}

    @property
    def per_query(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.values, pd.Index(self.query_ids, name="query_id"))

    def shortfalls(self, floors: Mapping[str, float]) -> list[str]:
        if unknown := floors.keys() - self.values.keys():
            raise UserError(f"{min(unknown)} was not computed. Add it to the measures.")
        low = {name: floor for name, floor in floors.items() if self.means[name] < floor - 1e-12}
        return [f"{name} is {self.means[name]:.4f}, under {floor:g}" for name, floor in low.items()]

    def require(self, floors: Mapping[str, float]) -> None:
        """For a test: raises AssertionError when a mean is under its floor."""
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
    parsed = {
        name: _measure(name) for name in ([measures] if isinstance(measures, str) else measures)
    }
    judgements = _labels(labels)
    if not len(judgements):
        raise UserError(f"{_name(labels)} holds no labels. Check the file.")
    query_ids, parts = rankings.match(judgements, _run(run), _name(run), depth)
    values = {name: np.zeros(len(query_ids)) for name in parsed}
    for (positions, judged), (name, measure) in product(parts, parsed.items()):
        values[name][positions] = judged.measure(measure.name, measure.k, level)
    return Evaluation(query_ids, values, sum(int((it.retrieved == 0).sum()) for _, it in parts))


def compare(before: Evaluation, after: Evaluation) -> list[Change]:
    """Each measure's change, with a paired t-test."""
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


def _labels(source: Source) -> pa.Table:
    if not isinstance(source, str | os.PathLike):
        return _table(source, "grade")
    if kind_of(path := Path(source)) not in rankings.ROW_FORMATS:
        return trec.read_qrels(path)
    records = list(read_rows(path, [*rankings.QUERY_FIELDS, *rankings.DOC_FIELDS, *GRADE_FIELDS]))
    if (names := columns_of(records)).isdisjoint({"expected_doc_ids", "evidence"}):
        cells = {it.place: {field_name(k): v for k, v in it.fields.items()} for it in records}
        kept = [at for at in cells if not FLAGS.get(str(cells[at].get("unanswerable")).lower())]
        columns = {name: [cells[at].get(name) for at in kept] for name in sorted(names)}
        return _from_columns(columns, "grade", str(path), kept) if kept else _from_rows([], "grade")
    queries = [query for query in parse_queries(records) if not query.unanswerable]
    rows = [(query.id, label.doc_id, label.grade) for query in queries for label in query.labels]
    return _from_rows(rows, "grade")


def _run(source: Source) -> pa.Table:
    if not isinstance(source, str | os.PathLike):
        return _table(source, "score")
    if kind_of(path := Path(source)) not in rankings.ROW_FORMATS:
        return trec.read_run(path)
    return _table(rankings.read_hits(path), "score")


def _table(source: Any, value: str) -> pa.Table:
    """The columns query_id, doc_id, and `value`: the grade or the score."""
    if isinstance(source, Mapping):
        rows = [(query, *hit) for query, hits in source.items() for hit in _pairs(hits, value)]
        return _from_rows(rows, value)
    names = source.column_names if isinstance(source, pa.Table) else source.columns
    return _from_columns({field_name(str(it)): source[it] for it in names}, value, _name(source))


def _from_columns(
    columns: dict[str, Any], value: str, place: str, row_places: list[str] | None = None
) -> pa.Table:
    def where(row: int) -> str:
        return row_places[row] if row_places else f"{place}, row {row + 1}"

    found, names = {}, ", ".join(columns)
    for name, known in (("query_id", rankings.QUERY_FIELDS), ("doc_id", rankings.DOC_FIELDS)):
        if not (field := first_of(known, columns)):
            raise UserError(f"{place}: every row needs a {name}. The columns are: {names}.")
        found[name] = _ids(_column(columns.pop(field)), where, field)
    size = len(found["doc_id"])
    if value == "grade":
        field = first_of(GRADE_FIELDS, columns)
        given = _grades(_column(columns[field]), where, field) if field else np.ones(size, np.int64)
    elif field := first_of(("score", "rank"), columns):
        given = _numbers(_column(columns[field]), place, field)
        given = given if field == "score" else pc.negate(given)
    else:  # as the rows stand
        given = -np.arange(size, dtype=float)
    return pa.table(found | {value: given})


def _pairs(hits: Any, value: str) -> Iterable[tuple[object, object]]:
    if isinstance(hits, Mapping):
        return hits.items()
    hits = [hits] if isinstance(hits, str | int) else hits
    ids = (hit.get("doc_id", hit.get("id")) if isinstance(hit, Mapping) else hit for hit in hits)
    return ((doc_id, 1 if value == "grade" else -rank) for rank, doc_id in enumerate(ids))


def _from_rows(rows: list[Any], value: str) -> pa.Table:
    names = ("query_id", "doc_id", value)
    columns = {name: [row[at] for row in rows] for at, name in enumerate(names)}
    return _from_columns(columns, value, f"The {'labels' if value == 'grade' else 'run'}")


def _column(cells: Any) -> Column:
    """Arrow's where the cells are of one type, and else Python's."""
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
    ids = [as_id(it, where(at), field) for at, it in enumerate(_cells(column))]
    return pa.array(ids, pa.string())


def _grades(column: Column, where: Callable[[int], str], field: str) -> Column:
    if not isinstance(column, list) and pa.types.is_integer(column.type) and not column.null_count:
        return column.cast(pa.int64())
    grades = [as_grade(it, where(at), field) for at, it in enumerate(_cells(column))]
    return pa.array(grades, pa.int64())


def _numbers(column: Column, place: str, field: str) -> Column:
    with suppress(pa.ArrowException):
        numbers = pa.array(map(str, column)) if isinstance(column, list) else column
        if not numbers.null_count:
            return numbers.cast(pa.float64())
    raise UserError(f"{place}: every {field} must be a number. Correct the rest.")
