"""Rows of JSONL, JSON, CSV, spreadsheet and Parquet files, as people save them."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any, NoReturn

import msgspec

from ragpin.errors import UserError
from ragpin.text.records import Record, field_name, parse_json_lines

JSON_LINES = (".jsonl", ".ndjson")
DELIMITED = (".csv", ".tsv")
SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*JSON_LINES, ".json", *DELIMITED, *SHEETS, ".parquet")

MOST_INFLATED_MB = 50
_HEADER_WITHIN = 30

OnBadRow = Callable[[UserError], None]


def kind_of(path: Path) -> str:
    """The suffix that tells the format, in any case and with or without gzip."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_binary(path: Path) -> IO[bytes]:
    if not path.is_file():
        raise UserError(f"{path} is not a file. Check the path.")
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # type: ignore[return-value]


def _refuse(error: UserError) -> NoReturn:
    raise error


def read_rows(path: Path, known: Collection[str], on_bad: OnBadRow = _refuse) -> Iterator[Record]:
    """A stream of rows. The header is the first row that has the most of the `known` names."""
    kind = kind_of(path)
    if kind not in SUFFIXES:
        raise UserError(f"{path} is of an unknown type. Give one of: {', '.join(SUFFIXES)}.")
    if kind in JSON_LINES:
        return parse_json_lines(read_lines(path, on_bad), path, on_bad)
    if kind == ".json":
        return _json(path, on_bad)
    if kind == ".parquet":
        return _parquet(path)
    grid = _sheet(path, known) if kind in SHEETS else _delimited(path, known, on_bad)
    return _under_header(grid, path, known, on_bad)


def read_lines(path: Path, on_bad: OnBadRow = _refuse) -> Iterator[str]:
    """With their endings. A line that is not UTF-8 is reported, and comes as an empty one."""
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


_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def refuse_if_inflating(path: Path) -> None:
    """Office files are archives, whose text can be a thousand times their size."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = (it for it in archive.infolist() if not re.search(r"/media/", it.filename))
            if sum(part.file_size for part in parts) > MOST_INFLATED_MB * 10**6:
                raise UserError(
                    f"{path} inflates past the limit of {MOST_INFLATED_MB} MB. "
                    "Split it, or leave it out."
                )


def _json(path: Path, on_bad: OnBadRow) -> Iterator[Record]:
    """An array of objects, or JSON lines under another name."""
    text = "".join(read_lines(path))
    if not text.lstrip().startswith("["):
        yield from parse_json_lines(text.split("\n"), path, on_bad)
        return
    try:
        rows = msgspec.json.decode(text, type=list[dict[str, Any]])
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: {error}. Give an array of objects.") from None
    yield from (Record(f"{path}, item {at}", at, row) for at, row in enumerate(rows, 1))


def _parquet(path: Path) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        batches = pq.ParquetFile(open_binary(path)).iter_batches(4096)
        for at, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield Record(f"{path}, row {at}", at, row)
    except pa.ArrowException as error:
        raise UserError(f"{path} is not a whole Parquet file ({error}). Write it again.") from None


Grid = Iterator[tuple[int, list[Any]]]


def _sheet(path: Path, known: Collection[str]) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    refuse_if_inflating(path)
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            it: _cells(book.get_sheet_by_name(it, load_merged_cells=path.suffix.lower() != ".ods"))
            for it in book.sheet_names
        }
    except CalamineError as error:
        raise UserError(f"{path} cannot be read ({error}). Save it again, or as CSV.") from None
    scores = {name: _header_of(rows[:_HEADER_WITHIN], known)[0] for name, rows in sheets.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise UserError(f"{path}: the sheets {', '.join(best)} all fit. Save one on its own.")
    for number, row in enumerate(sheets[best[0]], 1):
        yield number, [int(it) if isinstance(it, float) and it.is_integer() else it for it in row]


def _cells(sheet: Any) -> list[list[Any]]:
    """A cell that is merged down several rows counts in each."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _delimited(path: Path, known: Collection[str], on_bad: OnBadRow) -> Grid:
    csv.field_size_limit(2**31 - 1)
    lines = read_lines(path, on_bad)
    head = list(islice(lines, _HEADER_WITHIN))

    def fit(delimiter: str) -> int:
        rows = [
            next(csv.reader([it], delimiter=delimiter, skipinitialspace=True), []) for it in head
        ]
        return _header_of(rows, known)[0]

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
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if delimiter == "\t":  # plain TSV, in which a quotation mark is only text
                rest = (line.rstrip("\n").split("\t") for line in chain(pending, lines))
                yield from enumerate(rest, number)
                return
            on_bad(UserError(f'{path}:{number}: {error}. Write a quotation mark in a cell as "".'))


def _header_of(rows: Iterable[list[Any]], known: Collection[str]) -> tuple[int, int]:
    """How many known names the best row has, and its position."""
    scores = [len({field_name(str(cell)) for cell in row}.intersection(known)) for row in rows]
    return max(scores, default=0), scores.index(max(scores)) if scores else 0


def _under_header(
    grid: Grid, path: Path, known: Collection[str], on_bad: OnBadRow
) -> Iterator[Record]:
    head = list(islice(grid, _HEADER_WITHIN))
    score, at = _header_of((row for _, row in head), known)
    if not score:
        raise UserError(
            f"{path} has no header with a known column. Name its columns, as in: "
            f"{', '.join(list(known)[:6])}."
        )
    header = [str(cell).strip() for cell in head[at][1]]
    names = [field_name(cell) for cell in header if cell]
    if twice := {name for name in names if names.count(name) > 1}:
        raise UserError(f"{path}:{head[at][0]}: two columns are named {min(twice)!r}. Rename one.")
    for number, row in chain(head[at + 1 :], grid):
        filled = [column for column, cell in enumerate(row) if str(cell).strip()]
        if filled and filled[-1] >= len(header):
            problem = "more cells than the header has. Quote any cell that holds the separator."
            on_bad(UserError(f"{path}:{number}: {problem}"))
        elif filled and row != head[at][1]:  # joined files repeat their header
            cells = {name: cell for name, cell in zip_longest(header, row, fillvalue="") if name}
            yield Record(f"{path}:{number}", number, cells)
