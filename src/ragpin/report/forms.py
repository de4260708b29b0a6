"""The gate's one report in its four forms."""

from collections.abc import Callable

from ragpin.report import markdown, terminal
from ragpin.report.data import to_json
from ragpin.report.gate import GateReport
from ragpin.report.gate_blocks import gate_blocks

TERMINAL_QUERIES = 10
MARKDOWN_QUERIES = 20
# A GitHub comment holds 65,536 characters; the rest is for the marker that CI adds.
MARKDOWN_BYTES = 65_000


def _terminal(report: GateReport) -> str:
    return terminal.render(gate_blocks(report, TERMINAL_QUERIES))


def _markdown(report: GateReport) -> str:
    for queries in range(MARKDOWN_QUERIES, -1, -5):
        text = markdown.render(gate_blocks(report, queries))
        if len(text.encode()) <= MARKDOWN_BYTES:
            return text
    kept = text.encode()[: MARKDOWN_BYTES - 100].rpartition(b"\n")[0].decode()
    return f"{kept}\n\nThe rest is in the HTML report.\n"


def _html(report: GateReport) -> str:
    from ragpin.report.gate_page import gate_page

    return gate_page(report)


FORMS: dict[str, Callable[[GateReport], str]] = {
    "terminal": _terminal,
    "json": to_json,
    "markdown": _markdown,
    "html": _html,
}
