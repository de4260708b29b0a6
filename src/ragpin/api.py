"""Scoring runs without a project: `ragpin eval`, and the same from Python."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa

from ragpin.errors import UserError
from ragpin.gate.changes import Change, change_between
from ragpin.labels.evalset import parse_queries
from ragpin.measures import rankings, trec
from ragpin.measures.arrays import Floats
from ragpin.measures.names import Measure
from ragpin.text.records import as_id, field_name
from ragpin.text.tables import kind_of, read_rows

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pa.Table | pd.DataFrame | Mapping[Any, Any]"
"""A file, a table, or a mapping from query ID to a list of IDs or to `{ID: grade or score}`."""

DEFAULT_MEASURES = ("ndcg@10", "mrr@10", "recall@5", "recall@100", "map")
_GRADE_FIELDS = ("grade", "relevance", "label", "rel", "score")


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
    query_ids, judged = rankings.match(judgements, _run(run), _name(run), depth)
    values = {name: judged.measure(it.name, it.k, level) for name, it in parsed.items()}
    return Evaluation(query_ids, values, int(np.count_nonzero(judged.retrieved == 0)))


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
    records = list(read_rows(path, [*rankings.QUERY_FIELDS, *rankings.DOC_FIELDS, *_GRADE_FIELDS]))
    names = {field_name(name) for record in records for name in record.fields}
    if names.isdisjoint({"expected_doc_ids", "evidence"}):
        return _table(records, "grade")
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
    if isinstance(source, list):
        source = pa.Table.from_pylist(
            [{name: str(it) for name, it in row.fields.items()} for row in source]
        )
    table = (
        source
        if isinstance(source, pa.Table)
        else pa.Table.from_pandas(source, preserve_index=False)
    )
    columns = {field_name(name): table[name] for name in table.column_names}
    found = {}
    for name, known in (("query_id", rankings.QUERY_FIELDS), ("doc_id", rankings.DOC_FIELDS)):
        column = next((columns.pop(it) for it in known if it in columns), None)
        if column is None or column.null_count:
            raise UserError(
                f"Every row needs a {name}. The columns are: {', '.join(table.column_names)}."
            )
        found[name] = column.cast(pa.string())
    given = next(
        (columns[it] for it in (_GRADE_FIELDS if value == "grade" else ["score"]) if it in columns),
        None,
    )
    if given is None and value == "grade":
        given = pa.array(np.ones(len(table)))
    elif given is None:  # by rank, or else as the rows stand
        given = pa.array(-np.asarray(columns.get("rank", range(len(table))), float))
    return pa.table(found | {value: _numbers(given, value)})


def _pairs(hits: Any, value: str) -> Iterable[tuple[object, object]]:
    if isinstance(hits, Mapping):
        return hits.items()
    ids = (hit.get("doc_id", hit.get("id")) if isinstance(hit, Mapping) else hit for hit in hits)
    return ((doc_id, 1 if value == "grade" else -rank) for rank, doc_id in enumerate(ids))


def _from_rows(rows: list[Any], value: str) -> pa.Table:
    ids = {
        name: pa.array([as_id(row[at], f"Query {row[0]}", name) for row in rows], pa.string())
        for at, name in enumerate(("query_id", "doc_id"))
    }
    return pa.table(ids | {value: _numbers(pa.array([row[2] for row in rows]), value)})


def _numbers(column: pa.Array | pa.ChunkedArray, value: str) -> pa.Array | pa.ChunkedArray:
    try:
        if not column.null_count:
            return column.cast(pa.float64()).cast(pa.int64() if value == "grade" else pa.float64())
    except pa.ArrowException:
        pass
    raise UserError(
        f"Every {value} must be a {'whole ' * (value == 'grade')}number. Correct the rest."
    )
