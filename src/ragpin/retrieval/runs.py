"""A run: the hits of every query, as one table in order of query and rank."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from ragpin.retrieval.scored_chunks import ScoredChunks

# `start` and `end` are null for a hit that is only a document ID. `chunk` is a row of the chunk
# table, and null for a hit that is not one of its chunks.
SCHEMA = pa.schema(
    [
        ("query_id", pa.dictionary(pa.int32(), pa.string())),
        ("doc_id", pa.dictionary(pa.int32(), pa.string())),
        ("start", pa.int64()),
        ("end", pa.int64()),
        ("chunk", pa.int32()),
        ("score", pa.float64()),
    ]
)


def run_from(hits: Mapping[str, Sequence[tuple[Any, ...]]]) -> pa.Table:
    """Build a run from each query's hits, which are rows of the columns after `query_id`."""
    rows = [(query_id, *hit) for query_id in hits for hit in hits[query_id]]
    return pa.table(list(zip(*rows, strict=True)), schema=SCHEMA) if rows else SCHEMA.empty_table()


def run_of(found: ScoredChunks, query_ids: list[str], chunks: pa.Table) -> pa.Table:
    """Build a run from what a built-in index found."""
    columns = chunks["doc_id"].combine_chunks().dictionary_encode(), chunks["start"], chunks["end"]
    places = (column.take(found.chunk) for column in columns)
    queries = pa.array(query_ids, pa.string()).dictionary_encode().take(found.query)
    return pa.table([queries, *places, found.chunk, found.score], schema=SCHEMA)
