"""The built-in index over the chunks."""

from pathlib import Path

import msgspec

from ragpin.formats.files import replacing
from ragpin.pipeline.files import load_rows, save_rows
from ragpin.pipeline.stage import File, Fingerprint, Inputs, Output, Outputs
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.project.stored import present
from ragpin.retrieval.index import Index
from ragpin.retrieval.settings import IndexSettings


def _save(paths: list[Path], index: Index, fingerprint: Fingerprint) -> None:
    """Arrow files need no encoding. The list of parts comes last, and vouches for them."""
    import pyarrow as pa

    for name, table in index.tables.items():
        with (
            replacing(paths[0] / f"{name}.arrow") as draft,
            pa.ipc.new_file(str(draft), table.schema) as file,
        ):
            file.write(table)
    save_rows(paths[0] / "parts.jsonl", fingerprint, list(index.tables))


def _load(paths: list[Path]) -> tuple[Index, Fingerprint]:
    import pyarrow as pa

    names, header = load_rows(paths[0] / "parts.jsonl", str)
    files = {name: str(present(paths[0] / f"{name}.arrow")) for name in names}
    tables = {name: pa.ipc.open_file(file).read_all() for name, file in files.items()}
    fingerprint = header["inputs"]
    settings = msgspec.convert(fingerprint["index"], IndexSettings)
    return Index(settings, tables, fingerprint.get("model revision")), fingerprint


INDEX: Output[Index] = Output(
    [File("data/build/index")],
    _save,
    _load,
    describe=lambda index: {"model revision": index.revision} if index.revision else {},
)


def run(inputs: Inputs) -> Outputs:
    from ragpin.retrieval.builtin import build_index

    project = inputs.project
    return {INDEX: build_index(inputs[CHUNKS].table, project.index_settings, project.embeddings)}
