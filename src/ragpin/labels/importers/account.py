"""What became of each sheet, column and row of a file. `import` and `init` both show it."""

from collections.abc import Iterable

from ragpin.formats.columns import Columns
from ragpin.formats.records import Record, field_name
from ragpin.labels.evalset import FIELDS
from ragpin.progress import log
from ragpin.text.wording import count, queries, some


def tell_columns(choices: Iterable[Columns]) -> None:
    """Name every column, as used, kept or left out."""
    used: dict[str, None] = {}
    others: dict[str, None] = {}
    for columns in choices:
        for field, name in columns.found.items():
            used[name if name == field else f"{name} as {field}"] = None
        others |= dict.fromkeys(columns.others)
    log.info("  Columns used: %s", ", ".join(used) or "none")
    if kept := [name for name in others if field_name(name) not in FIELDS]:
        log.info("  Columns kept as your own fields, which no measure reads: %s", ", ".join(kept))
    for name in others:
        if name not in kept:
            tell_left_out(f"the column {name}, since another column is read under that name")


def tell_left_out(what: str) -> None:
    log.warning("  Left out: %s.", what)


def tell_total(rows: list[Record], records: list[Record]) -> None:
    """Say how many queries the rows gave, and which rows joined an earlier one."""
    total = f"{count(len(rows), 'row')} gave {queries(len(records))}"
    first_lines = {record.line for record in records}
    if merged := [row.place for row in rows if row.line not in first_lines]:
        total += f"; {len(merged):,} joined an earlier row of the same query: {some(merged)}"
    log.info("%s.", total)


def tell_long_questions(records: list[Record]) -> None:
    """In a CSV file, a question of several lines may be rows that a stray mark has joined."""
    if places := [record.place for record in records if "\n" in record.fields.get("query", "")]:
        log.warning(
            'The question spans several lines at %s. If it should not, look for a stray ".',
            some(places),
        )
