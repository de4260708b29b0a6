"""Blocks as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable

from ragpin.report.blocks import Block, Bullets, Heading, Literally, Paragraph, Table
from ragpin.text.printable import one_line, printable

_SIGNS = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|(?<=^\d)[.)](?= )|#$")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# What a forge would turn into a mention, a reference, an emoji or a link, even when escaped.
_ACTIVE = re.compile(
    r"(?<![A-Za-z0-9])@(?=\w)|@(?=[\w-]+\.\w)|[#!](?=\d)|:(?=//|[\w+-]+:)|www(?=\.)|GH(?=-\d)"
)
_JOINER = "&#8288;"


def escape(text: str) -> str:
    """Return the text on one line, with nothing that Markdown or a forge would act on."""
    escaped = _SIGNS.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)
    return _ACTIVE.sub(rf"\g<0>{_JOINER}", escaped)


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Paragraph(text):
            return escape(text)
        case Literally(text, language):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}{language}\n{printable(text)}\n{fence}"
        case Bullets(items):
            return "\n".join(f"- {escape(line)}" for line in items)
        case Table():
            return _table(block)


def _table(table: Table) -> str:
    rule = [":--" if column < table.text_columns else "--:" for column in range(len(table.header))]
    rows = [list(map(escape, row)) for row in table.rows]
    for row, tone in zip(rows, table.tones, strict=False):
        if tone == "bad":
            row[:] = [f"**{cell}**" if cell else "" for cell in row]
    return "\n".join(f"| {' | '.join(row)} |" for row in (map(escape, table.header), rule, *rows))
