"""Ways to save an output together with its fingerprint."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ragpin.formats.files import replacing, write
from ragpin.measures.names import Part
from ragpin.measures.results import Results
from ragpin.pipeline.stage import File, Fingerprint, Output
from ragpin.project import results, stored

if TYPE_CHECKING:
    import pyarrow as pa

_KEY = b"ragpin"


def save_rows(path: Path, inputs: Fingerprint, rows: Iterable[object] = (), **more: object) -> None:
    """Write JSON lines, under a header with the fingerprint and with `more`."""
    write(path, stored.encode({"inputs": inputs, **more}, rows))


def load_rows(path: Path, kind: Any) -> tuple[list[Any], stored.Header]:
    header, rows = stored.decode(stored.present(path).read_bytes(), kind, path, "Run: dvc repro")
    return rows, header


def save_table(path: Path, table: "pa.Table", inputs: Fingerprint) -> None:
    import pyarrow.parquet as pq

    repeating = [name for name in table.column_names if name in ("doc_id", "query_id")]
    with replacing(path) as draft:
        pq.write_table(
            table.replace_schema_metadata({_KEY: stored.encode({"inputs": inputs})}),
            draft,
            compression="none",
            use_dictionary=repeating,
            write_statistics=False,
        )


def load_table(path: Path) -> tuple["pa.Table", Fingerprint]:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(path, memory_map=True).read()
    header, _ = stored.decode(table.schema.metadata[_KEY], dict, path, "Run: dvc repro")
    return table, header["inputs"]


def results_output(part: Part) -> Output[Results]:
    """Declare results: a line for each query, and their means for `dvc metrics`."""

    def save(paths: list[Path], value: Results, inputs: Fingerprint) -> None:
        write(paths[0], results.encode(msgspec.structs.replace(value, inputs=inputs)))
        write(paths[1], results.encode_means(value))

    def load(paths: list[Path]) -> tuple[Results, Fingerprint]:
        value = results.decode(paths[0].read_bytes(), Results, paths[0])
        return value, value.inputs

    def notes(value: Results) -> list[str]:
        return [f"{family}.* is absent: {why}." for family, why in value.absent.items()]

    files = File(results.rows_path(part), "in Git"), File(results.means_path(part), "as metrics")
    return Output(files, save, load, notes=notes)
