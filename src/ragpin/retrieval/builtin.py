"""The built-in retriever."""

import pyarrow as pa

from ragpin.retrieval import lexical
from ragpin.retrieval.index import Index
from ragpin.retrieval.runs import run_of
from ragpin.retrieval.settings import IndexSettings


def build_index(chunks: pa.Table, settings: IndexSettings) -> Index:
    return Index(settings, {"lexical": lexical.build(chunks["text"].combine_chunks(), settings)})


def search_index(index: Index, chunks: pa.Table, queries: dict[str, str], depth: int) -> pa.Table:
    ranking = lexical.search(index.tables["lexical"], list(queries.values()), depth, index.settings)
    return run_of(ranking, list(queries), chunks)
