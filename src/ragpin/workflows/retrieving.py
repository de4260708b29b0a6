"""Asking whichever retriever the params name."""

from collections.abc import Callable

import pyarrow as pa

from ragpin.corpus.chunks import ChunkMap
from ragpin.corpus.readers import Corpus
from ragpin.project.layout import Project
from ragpin.retrieval.hits import HitPlacer
from ragpin.retrieval.index import Index
from ragpin.retrieval.settings import RetrieverSettings


def retrieve_with(
    project: Project,
    settings: RetrieverSettings,
    queries: dict[str, str],
    corpus: Callable[[], Corpus],
    chunks: pa.Table,
    index: Callable[[], Index],
    placing: type[HitPlacer] = HitPlacer,
) -> pa.Table:
    if settings.kind == "builtin":
        from ragpin.retrieval.builtin import search_index

        return search_index(index(), chunks, queries, settings.depth, project.embeddings)
    from ragpin.retrieval.custom import search_custom, search_file

    placer = placing(corpus(), ChunkMap(chunks))
    if settings.kind == "run":
        return search_file(project.root / settings.run_file, settings.depth, placer, queries)
    return search_custom(settings, placer, queries, project.root)
