"""Labels that await a decision, as the gate's report shows them."""

from collections.abc import Iterator

import msgspec

from ragpin.report.blocks import Block, Bullets, Heading, Literally, Paragraph
from ragpin.text.wording import excerpt


class DecisionView(msgspec.Struct):
    """This describes a query with open labels."""

    id: str
    query: str
    place: str
    """This names the file and the line of its row."""
    findings: list[str]
    diffs: list[str] = []
    line: str | None = None
    """This row accepts the best candidate for each of its open labels."""


def decision_blocks(decisions: list[DecisionView], most: int) -> Iterator[Block]:
    for view in decisions[:most]:
        yield Heading(f"{view.id}: {excerpt(view.query, 160)}", 3)
        yield Bullets(view.findings)
        yield from (Literally(diff, "text") for diff in view.diffs)
        if view.line:
            yield Paragraph(f"To accept it, make this the line at {view.place}")
            yield Literally(view.line, "json")
    if len(decisions) > most:
        yield Paragraph(f"The HTML report has the other {len(decisions) - most:,}.")
