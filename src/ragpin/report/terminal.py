"""Blocks for a terminal."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

import click

from ragpin.report.blocks import Block, Bullets, Heading, Literally, Paragraph, Table, Tone
from ragpin.text.printable import one_line, printable

_COLOURS = {"good": "green", "warning": "yellow", "bad": "red", None: None}


def render(blocks: Iterable[Block]) -> str:
    lines: list[str] = []
    follows_title = True
    for block in blocks:
        if not follows_title:
            lines.append("")
        lines += _lines(block)
        follows_title = isinstance(block, Heading) and block.level > 1
    return "\n".join(lines)


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, _, tone):
            yield click.style(one_line(text), fg=_COLOURS[tone], bold=True)
        case Paragraph(text, tone):
            yield _toned(one_line(text), tone)
        case Literally(text):
            yield from (f"  {line}" for line in printable(text).splitlines())
        case Bullets(items):
            yield from (f"  - {one_line(line)}" for line in items)
        case Table():
            yield from _table(block)


def _table(table: Table) -> Iterator[str]:
    rows = [[one_line(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, tone in zip_longest(rows, [None, *table.tones]):
        cells = (
            cell.ljust(width) if column < table.text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield _toned(f"  {'  '.join(cells)}".rstrip(), tone)


def _toned(text: str, tone: Tone | None) -> str:
    return click.style(text, fg=_COLOURS[tone]) if tone else text
