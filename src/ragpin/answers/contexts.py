"""The context of each query, exactly as it was scored."""

import pyarrow as pa

from ragpin.corpus.readers import Corpus
from ragpin.measures.arrays import ranks
from ragpin.measures.settings import ContextSettings


def contexts_of(run: pa.Table, corpus: Corpus, limits: ContextSettings) -> dict[str, list[str]]:
    """Return each query's texts, within the limits on hits and characters.

    A hit that is only a document ID stands for the whole document.
    """
    if limits.k and len(run):
        query = run["query_id"].combine_chunks().indices.to_numpy()
        run = run.filter(ranks(query) <= limits.k)
    contexts: dict[str, list[str]] = {}
    columns = (run[name].to_pylist() for name in ("query_id", "doc_id", "start", "end"))
    for query_id, doc_id, start, end in zip(*columns, strict=True):
        texts = contexts.setdefault(query_id, [])
        room = limits.chars and limits.chars - sum(map(len, texts))
        if text := corpus[doc_id][start:end][:room]:
            texts.append(text)
    return contexts
