"""The documents, cut into chunks."""

from pathlib import Path
from typing import TYPE_CHECKING

from ragpin.pipeline.files import load_table, save_table
from ragpin.pipeline.stage import File, Fingerprint, Inputs, Output, Outputs
from ragpin.pipeline.stages.code import home_of
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.text.wording import count

if TYPE_CHECKING:
    from ragpin.corpus.chunks import ChunkMap


def _load(paths: list[Path]) -> tuple["ChunkMap", Fingerprint]:
    from ragpin.corpus.chunks import ChunkMap

    table, fingerprint = load_table(paths[0])
    return ChunkMap(table), fingerprint


CHUNKS: Output["ChunkMap"] = Output(
    [File("data/build/chunks.parquet")],
    lambda paths, chunks, fingerprint: save_table(paths[0], chunks.table, fingerprint),
    _load,
    notes=lambda chunks: [count(len(chunks.table), "chunk")],
)


def run(inputs: Inputs) -> Outputs:
    from ragpin.corpus.chunks import ChunkMap, chunk_corpus, chunk_table

    corpus, settings = inputs[SNAPSHOT].corpus, inputs.project.params.chunk
    if settings.kind != "python":
        return {CHUNKS: ChunkMap(chunk_corpus(corpus, settings))}
    from ragpin.adapters.chunker import split_with

    spans = split_with(str(settings.target), corpus, home_of(inputs.project, "chunk"))
    return {CHUNKS: ChunkMap(chunk_table(corpus, spans))}
