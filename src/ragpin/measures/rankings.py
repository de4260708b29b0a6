"""Tables of labels and of scored hits, ranked and matched as trec_eval does it."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragpin.errors import UserError
from ragpin.measures.arrays import Ints, falling, ranks
from ragpin.measures.ranked import Judged
from ragpin.measures.trec import encoded_like, read_run
from ragpin.text.records import Record, as_id, columns_of, field_name, first_of
from ragpin.text.tables import JSON_LINES, kind_of, read_rows

QUERY_FIELDS = ("query_id", "qid", "q_id", "id")
DOC_FIELDS = ("doc_id", "docno", "docid", "corpus_id", "chunk_id", "id")
HITS_FIELDS = ("hits", "results", "doc_ids")
ROW_FORMATS = (*JSON_LINES, ".json", ".csv", ".parquet")


def read_hits(path: Path) -> dict[str, list[Any]]:
    """Each query's hits in rank order, from a TREC run or from rows."""
    hits: dict[str, list[Any]] = {}
    if kind_of(path) not in ROW_FORMATS:
        run = read_run(path)
        for row in run.take(rank_order(run, path)[0]).to_pylist():
            hits.setdefault(row.pop("query_id"), []).append(row)
        return hits
    loose: dict[str, list[dict[str, Any]]] = {}
    records = list(read_rows(path, [*QUERY_FIELDS, *DOC_FIELDS, "score"]))
    columns = columns_of(records)
    query_field = first_of(QUERY_FIELDS, columns) or "query_id"
    doc_field = first_of(DOC_FIELDS, columns - {query_field}) or "doc_id"
    hits_field = first_of(HITS_FIELDS, columns) or "hits"
    for record in records:
        fields = {field_name(name): value for name, value in record.fields.items()}
        query_id = as_id(fields.pop(query_field, None), record.place, query_field)
        if (listed := fields.get(hits_field)) is None:
            hit = _one_hit(record._replace(fields=fields), doc_field)
            loose.setdefault(query_id, []).append(hit)
        elif query_id in hits or not isinstance(listed, list):
            raise UserError(f"{record.place}: give one list of hits for query {query_id}.")
        else:
            hits[query_id] = listed
    for rows in loose.values():
        if all("score" in row for row in rows):
            rows.sort(key=lambda row: (np.float32(row["score"]), row["doc_id"]), reverse=True)
        elif all("rank" in row for row in rows):
            rows.sort(key=lambda row: row["rank"])
    return hits | loose


def _one_hit(record: Record, name: str) -> dict[str, Any]:
    row = {name: value for name, value in record.fields.items() if value not in (None, "")}
    row["doc_id"] = as_id(row.get(name), record.place, name)
    for field, kind in (("score", float), ("rank", float), ("start", int), ("end", int)):
        try:
            if field in row and not np.isfinite(value := kind(row[field])):
                raise ValueError
            row |= {field: value} if field in row else {}
        except (TypeError, ValueError):
            raise UserError(f"{record.place}: {field} is {row[field]!r}. Give a number.") from None
    return row


def rank_order(run: pa.Table, name: object) -> tuple[Ints, pa.DictionaryArray]:
    """Rows by query, then by score as a 32-bit float, then by document ID, both falling."""
    query = run["query_id"].dictionary_encode().combine_chunks()
    score = run["score"].to_numpy().astype(np.float32)
    if np.isnan(score).any():
        bad = query[int(np.flatnonzero(np.isnan(score))[0])]
        raise UserError(f"{name}: query {bad} has a score that is not a number. Correct it.")
    key = query.indices.to_numpy().astype(np.int64) << 32 | falling(score)
    order = np.argsort(key, kind="stable")
    key = key[order]
    same = key[1:] == key[:-1]
    if len(tied := np.flatnonzero(np.append(same, False) | np.append(False, same))):
        ties = pa.table({"key": key[tied], "doc_id": run["doc_id"].take(order[tied])})
        by_id = pc.sort_indices(ties, [("key", "ascending"), ("doc_id", "descending")])
        order[tied] = order[tied][by_id.to_numpy()]
    return order, query


def match(
    labels: pa.Table, run: pa.Table, name: object, depth: int | None
) -> tuple[list[str], Judged]:
    """The labelled queries, and the run's hits for them."""
    order, queries = rank_order(run, name)
    labelled = labels["query_id"].dictionary_encode().combine_chunks()
    query_ids = labelled.dictionary
    asked, known = (encoded_like(it, query_ids) for it in (queries.dictionary, query_ids))
    number = pc.index_in(asked, known).fill_null(-1).to_numpy().astype(np.int64)
    query = number[queries.indices.to_numpy()[order]]
    by_query = np.argsort(query, kind="stable")[np.count_nonzero(query < 0) :]
    if len(run) and not len(by_query):
        raise UserError(f"{name} and the labels have no query ID in common. Check both files.")
    order, query = order[by_query], query[by_query]
    if depth:
        order, query = (column[ranks(query) <= depth] for column in (order, query))
    docs = pa.chunked_array([*labels["doc_id"].chunks, *run["doc_id"].chunks]).dictionary_encode()
    docs = docs.combine_chunks()
    items, names = docs.indices.to_numpy().astype(np.int64), docs.dictionary
    if (respelt := encoded_like(names, labels["doc_id"])) is not names:
        items = respelt.dictionary_encode().indices.to_numpy().astype(np.int64)[items]
    judged = Judged.match(
        len(query_ids),
        query,
        items[len(labels) :][order],
        labelled.indices.to_numpy().astype(np.int64),
        items[: len(labels)],
        labels["grade"].to_numpy(),
    )
    return query_ids.to_pylist(), judged
