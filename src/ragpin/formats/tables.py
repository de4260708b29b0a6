"""Rows of JSONL, JSON, CSV, spreadsheet and Parquet files, as people save them."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

import msgspec

from ragpin.errors import UserError
from ragpin.formats.records import OnBadRow, Record, field_name, parse_json_lines, refuse
from ragpin.text.wording import excerpt

JSON_LINES = (".jsonl", ".ndjson")
DELIMITED = (".csv", ".tsv")
SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*JSON_LINES, ".json", *DELIMITED, *SHEETS, ".parquet")

MOST_INFLATED_MB = 50
_HEADER_WITHIN = 30

_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # what "surrogateescape" makes of a bad byte

Grid = Iterator[tuple[int, list[Any]]]
"""A grid yields the number and the cells of each row, before any is known to be the header."""


def kind_of(path: Path) -> str:
    """Return the suffix that tells the format, in any case and with or without gzip."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_binary(path: Path) -> IO[bytes]:
    if not path.is_file():
        raise UserError(f"{path} is not a file. Check the path.")
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


@dataclass
class Table:
    """A table holds the rows of a file, or of one sheet of a workbook."""

    name: str
    rows: Iterable[Record] = ()
    header: list[str] = field(default_factory=list)
    known: int = 0
    """The header has this many known names."""
    left_out: list[str] = field(default_factory=list)
    """These phrases say what is in no row. The list is complete once the rows have been read."""
    hidden: bool = False
    size: int = 0
    """A sheet has this many rows that are not blank, the header included."""


def read_rows(path: Path, known: Collection[str], on_bad: OnBadRow = refuse) -> Iterator[Record]:
    """Stream the rows of a file that holds one table."""
    tables = read_tables(path, known, on_bad)
    best = max(tables, key=lambda table: table.known)
    # One known name may be a word in somebody's notes, but two are a second table.
    fitting = [table.name for table in tables if table.known >= min(best.known, 2)]
    if len(fitting) > 1:
        raise UserError(f"{' and '.join(fitting)} all fit. Save one on its own, or join them.")
    return iter(best.rows)


def read_tables(
    path: Path, known: Collection[str], on_bad: OnBadRow = refuse, hand_typed: bool = False
) -> list[Table]:
    """Return a table for each sheet. Its header is the first row with the most `known` names.

    In a `hand_typed` CSV file, a quoted cell that looks like several rows is an error.
    """
    kind = kind_of(path)
    if kind not in SUFFIXES:
        raise UserError(f"{path} is of an unknown type. Give one of: {', '.join(SUFFIXES)}.")
    if kind in JSON_LINES:
        return [Table(str(path), parse_json_lines(read_lines(path, on_bad), path, on_bad))]
    if kind == ".json":
        return [Table(str(path), _json(path, on_bad))]
    if kind == ".parquet":
        return [Table(str(path), _parquet(path))]
    if kind in SHEETS:
        grids = list(_sheets(path))
    else:
        grids = [(Table(str(path)), _delimited(path, known, on_bad, hand_typed))]
    for table, grid in grids:
        head = list(islice(grid, _HEADER_WITHIN))
        table.known, top = _header_of((row for _, row in head), known)
        if table.known:
            for number, row in head[:top]:
                if text := " ".join(map(str, row)).strip():
                    table.left_out.append(f"row {number}, above the header: {excerpt(text, 50)!r}")
            table.header = [str(cell).strip() for cell in head[top][1]]
            table.rows = _under_header(table, head[top], chain(head[top + 1 :], grid), on_bad)
    if not any(table.known for table, _ in grids):
        raise UserError(
            f"{path} has no header with a known column. Name its columns, as in: "
            f"{', '.join(list(known)[:6])}."
        )
    return [table for table, _ in grids]


def read_lines(path: Path, on_bad: OnBadRow = refuse) -> Iterator[str]:
    """Yield lines with their endings. One that is not UTF-8 is reported, and comes empty."""
    with io.TextIOWrapper(open_binary(path), "utf-8-sig", "surrogateescape") as file:
        try:
            for number, line in enumerate(file, 1):
                if not line.isascii() and _NOT_UTF8.search(line):
                    problem = "this is not UTF-8 text. Save the file as UTF-8."
                    on_bad(UserError(f"{path}:{number}: {problem}"))
                    line = "\n"
                yield line
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise UserError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None


def refuse_if_inflating(path: Path) -> None:
    """Refuse an Office file that unpacks to too much, as it can to a thousand times its size."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = (part for part in archive.infolist() if "/media/" not in part.filename)
            if sum(part.file_size for part in parts) > MOST_INFLATED_MB * 10**6:
                raise UserError(
                    f"{path} inflates past the limit of {MOST_INFLATED_MB} MB. "
                    "Split it, or leave it out."
                )


def _json(path: Path, on_bad: OnBadRow) -> Iterator[Record]:
    """Read an array of objects, or JSON lines under another name."""
    text = "".join(read_lines(path))
    if not text.lstrip().startswith("["):
        yield from parse_json_lines(text.split("\n"), path, on_bad)
        return
    try:
        rows = msgspec.json.decode(text, type=list[dict[str, Any]])
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: {error}. Give an array of objects.") from None
    for number, row in enumerate(rows, 1):
        yield Record(f"{path}, item {number}", number, row)


def _parquet(path: Path) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        batches = pq.ParquetFile(open_binary(path)).iter_batches(4096)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield Record(f"{path}, row {number}", number, row)
    except pa.ArrowException as error:
        raise UserError(f"{path} is not a whole Parquet file ({error}). Write it again.") from None


def _sheets(path: Path) -> Iterator[tuple[Table, Grid]]:
    """Yield the sheets that are not blank."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    refuse_if_inflating(path)
    merged = path.suffix.lower() != ".ods"
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [
            (about, _cells(book.get_sheet_by_name(about.name, load_merged_cells=merged)))
            for about in book.sheets_metadata
        ]
    except CalamineError as error:
        raise UserError(f"{path} cannot be read ({error}). Save it again, or as CSV.") from None
    for about, rows in sheets:
        name = f"{path}, sheet {about.name}" if len(sheets) > 1 else str(path)
        if size := sum(any(str(cell).strip() for cell in row) for row in rows):
            hidden = about.visible != SheetVisibleEnum.Visible
            yield Table(name, hidden=hidden, size=size), enumerate(rows, 1)


def _cells(sheet: Any) -> list[list[Any]]:
    """Return a sheet's rows. A cell that is merged down several rows counts in each."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return [
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in rows
    ]


def _delimited(path: Path, known: Collection[str], on_bad: OnBadRow, hand_typed: bool) -> Grid:
    """Read CSV or TSV, with the delimiter under which a header has the most known names."""
    csv.field_size_limit(2**31 - 1)
    lines = read_lines(path, on_bad)
    head = list(islice(lines, _HEADER_WITHIN))

    def fit(delimiter: str) -> int:
        readers = (csv.reader([line], delimiter=delimiter, skipinitialspace=True) for line in head)
        return _header_of(chain.from_iterable(readers), known)[0]

    delimiter = max("\t,;|" if kind_of(path) == ".tsv" else ",;\t|", key=fit)
    lines = chain(head, lines)
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            pending.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        number = reader.line_num + 1
        pending.clear()
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if delimiter == "\t":  # plain TSV, in which a quotation mark is only text
                rest = (line.rstrip("\n").split("\t") for line in chain(pending, lines))
                yield from enumerate(rest, number)
                return
            on_bad(UserError(f'{path}:{number}: {error}. Write a quotation mark in a cell as "".'))
            continue
        if hand_typed and _swallows_rows(row, delimiter, spaced=f"{delimiter} " in head[0]):
            raise UserError(
                f'{path}:{number}: a stray quotation mark (") makes one row of lines {number} to '
                f"{reader.line_num}. Remove it. If they are one row, save the file as XLSX."
            )
        yield number, row


def _swallows_rows(row: list[str], delimiter: str, spaced: bool) -> bool:
    """Tell whether a cell of several lines is really rows, between two stray quotation marks.

    Each of its lines then has the separators of a row. Prose differs in the space after a comma,
    unless the file is `spaced` too, and a number such as 1,000 in its digits.
    """
    lines = [line for line in delimiter.join(row).split("\n") if line.strip()]
    if len(lines) < 2 or not all(0 < line.count(delimiter) < len(row) for line in lines):
        return False
    quoted = "\n".join(cell for cell in row if "\n" in cell)
    mark = re.escape(delimiter)
    if spaced:
        return all(line.count(delimiter) == len(row) - 1 for line in lines)
    # A stray mark takes in a row's worth of separators for each line that it adds.
    return (
        quoted.count(delimiter) >= len(lines) - 1
        and not re.search(f"{mark} ", quoted)
        and bool(re.search(rf"{mark}(?!\s|$|(?<=\d.)\d\d\d\b)", quoted))
    )


def _header_of(rows: Iterable[list[Any]], known: Collection[str]) -> tuple[int, int]:
    """Return how many known names the best row has, and its position."""
    scores = [len({field_name(str(cell)) for cell in row}.intersection(known)) for row in rows]
    return max(scores, default=0), scores.index(max(scores)) if scores else 0


def _under_header(
    table: Table, top: tuple[int, list[Any]], grid: Grid, on_bad: OnBadRow
) -> Iterator[Record]:
    header_line, header_row = top
    header = table.header
    names = [field_name(cell) for cell in header if cell]
    if twice := {name for name in names if names.count(name) > 1}:
        raise UserError(
            f"{table.name}:{header_line}: two columns are named {min(twice)!r}. Rename one."
        )
    nameless = {column for column, name in enumerate(header) if not name}
    for number, row in grid:
        place = f"{table.name}:{number}"
        filled = [column for column, cell in enumerate(row) if str(cell).strip()]
        if filled and filled[-1] >= len(header):
            problem = "more cells than the header has. Quote any cell that holds the separator."
            on_bad(UserError(f"{place}: {problem}"))
        elif row == header_row:  # as where files were joined
            table.left_out.append(f"row {number}, which repeats the header")
        elif filled:
            for column in sorted(nameless.intersection(filled)):
                nameless.remove(column)
                example = excerpt(str(row[column]), 50)
                table.left_out.append(f"column {column + 1}, which has no name: {example!r}")
            cells = {name: cell for name, cell in zip_longest(header, row, fillvalue="") if name}
            yield Record(place, number, cells)
