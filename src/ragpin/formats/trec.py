"""TREC's qrels and run files."""

import re
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ragpin.errors import UserError
from ragpin.formats.tables import read_lines
from ragpin.text.wording import excerpt

_QRELS = {"query_id": pa.string(), "iteration": None, "doc_id": pa.string(), "grade": pa.int64()}
_BEIR_QRELS = {"query_id": pa.string(), "doc_id": pa.string(), "grade": pa.int64()}
_RUN = {
    "query_id": pa.string(),
    "q0": None,
    "doc_id": pa.string(),
    "rank": pa.float64(),
    "score": pa.float64(),
    "tag": None,
}
_UNWRITABLE = r"[\pZ\pC]|^#"

Layout = dict[str, pa.DataType | None]


def read_qrels(path: Path) -> pa.Table:
    """Read TREC's four columns, or BEIR's three under a header."""
    first = _first_line(path)
    if first.lower().replace("_", "-").split()[:2] == ["query-id", "corpus-id"]:
        return _read(path, _BEIR_QRELS, header=True)
    return _read(path, _BEIR_QRELS if len(first.split()) == 3 else _QRELS)


def read_run(path: Path) -> pa.Table:
    """Read a run. Its ranks are only a check: a space in an ID shifts a word into their place."""
    return _read(path, _RUN).drop_columns("rank")


def encoded(name: str) -> str:
    """Spell an ID as `ragpin export` writes it into a TREC file, which has no quoting."""
    return re.sub(r"\s|^#", lambda found: quote(found[0]), name)


def encoded_like(ids: pa.Array, labelled: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return `ids` encoded, or the very same array if no label could be spelt in two ways."""
    if not pc.any(pc.match_substring_regex(labelled, f"%|{_UNWRITABLE}")).as_py():
        return ids
    odd = pc.match_substring_regex(ids, _UNWRITABLE)
    respelt = pa.array(map(encoded, ids.filter(odd).to_pylist()), ids.type)
    return pc.replace_with_mask(ids, odd, respelt)


def _read(path: Path, layout: Layout, header: bool = False) -> pa.Table:
    first = _first_line(path)
    try:
        table = _parse(path, layout, "\t" if "\t" in first else " ", header)
        if not any(_is_untidy(table[name]) for name in ("query_id", "doc_id")):
            return table
    except (pa.ArrowInvalid, OSError):
        pass
    return _parse(pa.BufferReader(_tidied(path, layout, header)), layout, "\t", False)


def _parse(
    source: Path | pa.BufferReader, layout: Layout, delimiter: str, header: bool
) -> pa.Table:
    types = {name: kind for name, kind in layout.items() if kind}
    return csv.read_csv(
        source,
        csv.ReadOptions(column_names=list(layout), skip_rows=int(header), block_size=2**22),
        csv.ParseOptions(delimiter=delimiter, quote_char=False),
        csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
    )


def _is_untidy(ids: pa.ChunkedArray) -> bool:
    """Detect a comment or stray spaces that happened to give the right number of columns."""
    lowest = pc.min(ids).as_py()
    return lowest is None or lowest < "$"  # an ID that is empty, or starts with a space or #


def _tidied(path: Path, layout: Layout, header: bool) -> bytes:
    """Rewrite a file with any spacing, comments or extra columns as TSV, or name a bad line."""
    number = "grade" if "grade" in layout else "score"
    column = list(layout).index(number)
    rows = []
    for line_number, line in enumerate(read_lines(path), 1):
        cells = line.rstrip("\n").split("\t") if header else line.split()
        if not line.strip() or (line_number == 1 if header else line.lstrip().startswith("#")):
            continue
        try:
            value = float(cells[column])
            if number == "grade" and (len(cells) > len(layout) or not value.is_integer()):
                raise ValueError
            if number == "score":
                cells[3] = str(float(cells[3]))
                if len(cells) > len(layout) and re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?", cells[5]):
                    raise ValueError  # the score, shifted by an ID such as "part 2"
        except (IndexError, ValueError):
            raise UserError(
                f"{path}:{line_number}: {excerpt(line)!r} does not fit. "
                f"Each line must have: {' '.join(layout)}. Write a space in an ID as %20."
            ) from None
        cells[column] = str(int(value) if number == "grade" else value)
        rows.append("\t".join([*cells, ""][: len(layout)]))
    return "\n".join(rows).encode() + b"\n"


def _first_line(path: Path) -> str:
    return next((line for line in read_lines(path) if line.strip() and line[0] != "#"), "")
