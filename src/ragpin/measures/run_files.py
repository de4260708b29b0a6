"""Tables of labels and of scored hits, ranked and matched as trec_eval does it."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragpin.errors import UserError
from ragpin.formats.columns import Columns, known_names
from ragpin.formats.records import Record, as_id
from ragpin.formats.tables import JSON_LINES, kind_of, read_rows
from ragpin.formats.trec import encoded_like, read_run
from ragpin.measures.arrays import Ints, falling, first_of_each, ranks
from ragpin.measures.labelled_hits import LabelledHits
from ragpin.progress import log
from ragpin.shards import run_locally

ID_COLUMNS = {
    "query_id": ("query_id", "qid", "q_id", "id"),
    "doc_id": ("doc_id", "docno", "docid", "corpus_id", "chunk_id", "id"),
}
ORDER_COLUMNS = {"score": ("score",), "rank": ("rank",)}
_HIT_COLUMNS = {
    **ID_COLUMNS,
    **ORDER_COLUMNS,
    "hits": ("hits", "results", "doc_ids"),
    **{name: (name,) for name in ("chunk_id", "start", "end", "text")},
}
ROWS_PER_PART = 50_000
ROW_FORMATS = (*JSON_LINES, ".json", ".csv", ".parquet")

Rows = tuple[pa.Table, Ints]
"""These are the rows of some queries, and the number of each row's query among those."""


def read_hits(path: Path) -> dict[str, list[Any]]:
    """Return each query's hits in rank order, from a TREC run or from rows."""
    hits: dict[str, list[Any]] = {}
    if kind_of(path) not in ROW_FORMATS:
        run = read_run(path)
        query = run["query_id"].combine_chunks().dictionary_encode().indices.to_numpy()
        for row in run.take(rank_order(run, query.astype(np.int64), path)).to_pylist():
            hits.setdefault(row.pop("query_id"), []).append(row)
        return hits
    records = list(read_rows(path, known_names(ID_COLUMNS | ORDER_COLUMNS)))
    columns = Columns.of(records, _HIT_COLUMNS)
    loose: dict[str, list[Record]] = {}
    for record in records:
        fields = columns.fields(record.fields)
        query_column = columns.found.get("query_id", "query_id")
        query_id = as_id(fields.pop("query_id", None), record.place, query_column)
        listed = fields.get("hits")
        if listed is None and query_id not in hits:
            hit = _one_hit(record._replace(fields=fields), columns.found.get("doc_id", "doc_id"))
            loose.setdefault(query_id, []).append(record._replace(fields=hit))
        elif query_id in hits or query_id in loose or not isinstance(listed, list):
            raise UserError(f"{record.place}: give one list of hits for query {query_id}.")
        else:
            hits[query_id] = listed
    order = _order_field([record for rows in loose.values() for record in rows])
    if loose and not order:
        warn_of_row_order(path, columns)
    for query_id, rows in loose.items():
        hits[query_id] = listed = [record.fields for record in rows]
        if order == "score":
            listed.sort(key=lambda hit: (np.float32(hit["score"]), hit["doc_id"]), reverse=True)
        elif order == "rank":
            listed.sort(key=lambda hit: hit["rank"])
    return hits


def warn_of_row_order(name: object, columns: Columns) -> None:
    """Name the columns that were not read, since one may be the score under another name."""
    blank = [columns.found[field] for field in ORDER_COLUMNS if field in columns.found]
    if unread := [*blank, *columns.others]:
        log.warning(
            "%s has no scores or ranks, so its hits rank in the order of its rows. Not read: %s.",
            name,
            ", ".join(unread),
        )


def _order_field(hits: list[Record]) -> str | None:
    """Return the field that ranks a file's hits. If any hit has it, all must."""
    for field in ORDER_COLUMNS:
        lacking = [hit for hit in hits if field not in hit.fields]
        if not lacking:
            return field
        if len(lacking) < len(hits):
            raise UserError(
                f"{lacking[0].place}: the {field} is blank, while other hits have one. "
                "Give a number, or remove the row."
            )
    return None


def _one_hit(record: Record, doc_column: str) -> dict[str, Any]:
    row = {name: value for name, value in record.fields.items() if value not in (None, "")}
    row["doc_id"] = as_id(row.get("doc_id"), record.place, doc_column)
    for field, kind in (("score", float), ("rank", float), ("start", int), ("end", int)):
        if field not in row:
            continue
        try:
            if not np.isfinite(number := kind(row[field])):
                raise ValueError
            row[field] = number
        except (TypeError, ValueError):
            raise UserError(f"{record.place}: {field} is {row[field]!r}. Give a number.") from None
    return row


def rank_order(run: pa.Table, query: Ints, name: object) -> Ints:
    """Order rows by query, then by score as a 32-bit float, then by document ID, both falling."""
    score = run["score"].to_numpy().astype(np.float32)
    if np.isnan(score).any():
        bad = run["query_id"][int(np.flatnonzero(np.isnan(score))[0])]
        raise UserError(f"{name}: query {bad} has a score that is not a number. Correct it.")
    key = query << 32 | falling(score)
    order = np.argsort(key, kind="stable")
    key = key[order]
    same = key[1:] == key[:-1]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    if len(tied):
        ties = pa.table({"key": key[tied], "doc_id": run["doc_id"].take(order[tied])})
        by_id = pc.sort_indices(ties, [("key", "ascending"), ("doc_id", "descending")])
        order[tied] = order[tied][by_id.to_numpy()]
    return order


def match(
    labels: pa.Table, run: pa.Table, name: object, depth: int | None
) -> tuple[list[str], list[tuple[Ints, LabelledHits]]]:
    """Return the labelled queries, and their hits in parts, each with its queries' positions.

    A part is small enough for the processor's cache, which makes hashing its IDs quick.
    """
    labelled = labels["query_id"].dictionary_encode().combine_chunks()
    asked = run["query_id"].dictionary_encode().combine_chunks()
    query_ids = labelled.dictionary
    number = pc.index_in(*(encoded_like(ids, query_ids) for ids in (asked.dictionary, query_ids)))
    if len(run) and number.null_count == len(number):
        raise UserError(f"{name} and the labels have no query ID in common. Check both files.")
    # Queries are renumbered in the run's order, in which its rows mostly stand already.
    present = number.drop_null().to_numpy()
    positions = np.concatenate([present, np.arange(len(query_ids))])
    positions = positions[first_of_each(positions)]
    renumbered = np.append(np.argsort(positions), len(positions)).astype(np.int32)
    asked_numbers = renumbered[number.fill_null(-1).to_numpy()]  # unlabelled queries come last
    hits, hit_query = _grouped(run, asked_numbers[asked.indices.to_numpy()])
    labels, label_query = _grouped(labels, renumbered[labelled.indices.to_numpy()])
    cuts = sorted({0, len(positions), *hit_query[::ROWS_PER_PART].tolist()})

    def match_part(queries: tuple[int, int]) -> tuple[Ints, LabelledHits]:
        part = positions[slice(*queries)]
        label_rows, hit_rows = _part(labels, label_query, queries), _part(hits, hit_query, queries)
        return part, _match(len(part), label_rows, hit_rows, name, depth)

    parts = run_locally(match_part, list(pairwise(cuts)), "Scoring batches")
    return query_ids.to_pylist(), list(parts)


def _grouped(table: pa.Table, query: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    """Sort a table by the number of each row's query, and return those numbers too."""
    if (query[1:] >= query[:-1]).all():
        return table, query
    order = np.argsort(query, kind="stable")
    return table.take(order), query[order]


def _part(table: pa.Table, query: np.ndarray, queries: tuple[int, int]) -> Rows:
    first, last = query.searchsorted(np.array(queries, np.int32))
    return table[first:last], query[first:last].astype(np.int64) - queries[0]


def _match(
    queries: int, label_rows: Rows, hit_rows: Rows, name: object, depth: int | None
) -> LabelledHits:
    (labels, label_query), (run, query) = label_rows, hit_rows
    order = rank_order(run, query, name)
    if depth:
        order = order[ranks(query) <= depth]
    ids = pa.chunked_array([*labels["doc_id"].chunks, *run["doc_id"].chunks], pa.string())
    docs = ids.combine_chunks().dictionary_encode()
    items, names = docs.indices.to_numpy().astype(np.int64), docs.dictionary
    respelt = encoded_like(names, labels["doc_id"])
    if respelt is not names:  # "a b" and "a%20b" are one document
        items = respelt.dictionary_encode().indices.to_numpy().astype(np.int64)[items]
    label_items, items = np.split(items, [len(labels)])
    return LabelledHits.match(
        queries, query[order], items[order], label_query, label_items, labels["grade"].to_numpy()
    )
