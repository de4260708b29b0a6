"""The hits of every query, from whichever retriever the params name."""

from typing import TYPE_CHECKING

import msgspec

from ragpin.pipeline.files import load_table, save_table
from ragpin.pipeline.stage import File, Inputs, Output, Outputs
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.pipeline.stages.code import home_of, memory_of
from ragpin.pipeline.stages.index import INDEX
from ragpin.pipeline.stages.labels import QUERIES
from ragpin.pipeline.stages.snapshot import SNAPSHOT

if TYPE_CHECKING:
    import pyarrow as pa

RUN: Output["pa.Table"] = Output(
    [File("data/build/run.parquet")],
    lambda paths, run, fingerprint: save_table(paths[0], run, fingerprint),
    lambda paths: load_table(paths[0]),
)


def run(inputs: Inputs) -> Outputs:
    queries = {query.id: query.text for query in inputs[QUERIES]}
    return {RUN: search(inputs, queries, remember=True)}


def search(
    inputs: Inputs,
    queries: dict[str, str],
    depth: int | None = None,
    live: bool = False,
    remember: bool = False,
) -> "pa.Table":
    """Return the hits for any queries. A `live` index may have documents beyond the snapshot."""
    project, chunks = inputs.project, inputs[CHUNKS]
    settings = project.params.retriever
    settings = msgspec.structs.replace(settings, depth=depth or settings.depth)
    if settings.kind == "builtin":
        from ragpin.retrieval.builtin import search_index

        index = inputs[INDEX]._replace(settings=project.index_settings)
        return search_index(index, chunks.table, queries, settings.depth, project.embeddings)
    from ragpin.retrieval.hits import HitPlacer, LivePlacer
    from ragpin.retrieval.own import search_file, search_own

    placer = (LivePlacer if live else HitPlacer)(inputs[SNAPSHOT].corpus, chunks)
    if settings.kind == "run":
        return search_file(project.root / settings.run_file, settings.depth, placer, queries)
    memory = memory_of(inputs, "retriever") if remember else None
    return search_own(settings, placer, queries, home_of(project, "retriever"), memory)
