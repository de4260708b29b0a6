"""The files under data/build, which stages hand to each other."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from ragpin.corpus.readers import Corpus
from ragpin.project import formats
from ragpin.project.files import replacing, write
from ragpin.retrieval.index import Index
from ragpin.retrieval.settings import IndexSettings

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
Inputs = dict[str, Any]

_KEY = b"ragpin"


class _Document(msgspec.Struct):
    id: str
    text: str


def encode_snapshot(corpus: Corpus) -> tuple[bytes, str]:
    """The snapshot's bytes and their SHA-256."""
    content = msgspec.json.Encoder().encode_lines(_Document(*item) for item in corpus.items())
    return content, hashlib.sha256(content).hexdigest()


def read_snapshot(path: Path) -> tuple[Corpus, Inputs]:
    content = formats.present(path).read_bytes()
    documents = msgspec.json.Decoder(_Document).decode_lines(content)
    corpus = {document.id: document.text for document in documents}
    return corpus, {"corpus": hashlib.sha256(content).hexdigest()}


def write_rows(path: Path, inputs: Inputs, rows: Iterable[object] = (), **more: object) -> None:
    write(path, formats.encode({"inputs": dict(sorted(inputs.items())), **more}, rows))


def read_rows(path: Path, row: type[T]) -> tuple[list[T], formats.Header]:
    header, rows = formats.decode(formats.present(path).read_bytes(), row, path, "Run: dvc repro")
    return rows, header


def write_table(path: Path, table: "pa.Table", inputs: Inputs) -> None:
    import pyarrow.parquet as pq

    header = formats.encode({"inputs": dict(sorted(inputs.items()))})
    repeating = [name for name in table.column_names if name in ("doc_id", "query_id")]
    with replacing(path) as draft:
        pq.write_table(
            table.replace_schema_metadata({_KEY: header}),
            draft,
            compression="none",
            use_dictionary=repeating,
            write_statistics=False,
        )


def read_table(path: Path, columns: list[str] | None = None) -> tuple["pa.Table", Inputs]:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(formats.present(path), memory_map=True).read(columns)
    header, _ = formats.decode(table.schema.metadata[_KEY], dict, path, "Run: dvc repro")
    return table, header["inputs"]


def write_index(folder: Path, index: Index, inputs: Inputs) -> None:
    """Arrow files need no encoding. The list of parts comes last, and vouches for them."""
    import pyarrow as pa

    for name, table in index.tables.items():
        with (
            replacing(folder / f"{name}.arrow") as draft,
            pa.ipc.new_file(str(draft), table.schema) as file,
        ):
            file.write(table)
    write_rows(folder / "parts.jsonl", inputs, list(index.tables))


def read_index(folder: Path) -> tuple[Index, Inputs]:
    import pyarrow as pa

    names, header = read_rows(folder / "parts.jsonl", str)
    files = {name: str(formats.present(folder / f"{name}.arrow")) for name in names}
    tables = {name: pa.ipc.open_file(file).read_all() for name, file in files.items()}
    inputs = header["inputs"]
    return Index(
        msgspec.convert(inputs["index"], IndexSettings), tables, inputs.get("model revision")
    ), inputs
