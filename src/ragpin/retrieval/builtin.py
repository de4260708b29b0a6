"""The built-in retriever: lexical, dense, or both."""

from collections.abc import Callable

import pyarrow as pa

from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.retrieval.index import Index
from ragpin.retrieval.runs import run_of
from ragpin.retrieval.scored_chunks import fuse
from ragpin.retrieval.settings import IndexSettings

# Both searches go at least this deep, so that the top hits do not depend on the depth asked for.
FUSION_DEPTH = 100


def build_index(chunks: pa.Table, settings: IndexSettings, cache: Callable[[], Cache]) -> Index:
    texts, tables, revision = chunks["text"].combine_chunks(), {}, None
    if settings.kind != "dense":
        from ragpin.retrieval import lexical

        tables["lexical"] = lexical.build(texts, settings)
    if settings.embeds:
        from ragpin.models.embedding import Embedder
        from ragpin.retrieval import dense

        embedder = Embedder(settings, cache())
        tables["dense"] = dense.build(texts, settings, embedder)
        revision = embedder.encoder.revision
    return Index(settings, tables, revision)


def search_index(
    index: Index,
    chunks: pa.Table,
    queries: dict[str, str],
    depth: int,
    cache: Callable[[], Cache],
) -> pa.Table:
    """Return the run of these queries, which are given as texts by ID."""
    texts, settings, searches = list(queries.values()), index.settings, []
    fetched = max(depth, FUSION_DEPTH) if settings.kind == "hybrid" else depth
    if "lexical" in index.tables:
        from ragpin.retrieval import lexical

        searches.append(lexical.search(index.tables["lexical"], texts, fetched, settings))
    if "dense" in index.tables:
        from ragpin.models.embedding import Embedder
        from ragpin.retrieval import dense

        embedder = Embedder(settings, cache())
        built_with = index.revision, dense.method_of(index.tables["dense"])
        if (embedder.encoder.revision, embedder.encoder.method) != built_with:
            raise UserError(
                "The model changed since the index was built, or is now run in another way. "
                "Run: dvc repro --force"
            )
        searches.append(dense.search(index.tables["dense"], texts, fetched, settings, embedder))
    best = fuse(searches).best(depth) if len(searches) > 1 else searches[0]
    return run_of(best, list(queries), chunks)
