"""What `ragpin init` tells a new user."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ragpin.measures.results import Results
from ragpin.report.blocks import Block, Bullets, Heading, Literally, Paragraph
from ragpin.report.summary import summary_blocks
from ragpin.text.wording import count


@dataclass
class Created:
    root: Path
    results: Results | None
    unanchored: int
    notes: list[str]
    git_add: str


def created_blocks(created: Created) -> Iterator[Block]:
    yield Heading(f"Set up ragpin in {created.root.resolve()}", 1, "good")
    if created.results:
        yield from summary_blocks(created.results)
    if created.unanchored:
        yield Paragraph(
            f"{count(created.unanchored, 'row')} could not be anchored, and went to "
            "evals/unanchored.jsonl with the reason. To work through them: ragpin migrate",
            "warning",
        )
    yield Bullets(
        ["The files under evals/ are meant for Git, and quote the corpus.", *created.notes]
    )
    steps = [] if created.root == Path() else [f"cd {shlex.quote(str(created.root))}"]
    if not created.results:
        steps += ["ragpin migrate", 'ragpin accept --reason "The first baseline"']
    steps += [
        f'{created.git_add} && git commit -m "Add ragpin"',
        "dvc repro && ragpin gate  # after a change",
    ]
    yield Heading("Nothing is committed yet. Next:")
    yield Literally("\n".join(steps))
