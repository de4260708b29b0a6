"""The measures along a branch's commits."""

import json
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from ragpin.errors import UserError
from ragpin.gate.pin import Pin
from ragpin.measures.names import FAMILIES
from ragpin.project.layout import Project
from ragpin.project.params import flatten
from ragpin.project.results import decode
from ragpin.report.monitoring import Commit

if TYPE_CHECKING:
    pass

from ragpin.measures.names import PARTS
from ragpin.project.results import means_path


def history(project: Project, revision: str, most: int) -> list[Commit]:
    """The commits that changed results, oldest first, along first parents."""
    git = project.git
    if (tip := git.commit(revision)) is None:
        raise UserError(f"Git does not know the revision {revision!r}. Check the name.")
    means = [project.root / means_path(part) for part in PARTS]
    paths = map(project.relative, [*means, project.baseline, project.migrations])
    log = git.text(
        "log", "--first-parent", "-m", f"--max-count={most}", "--reverse", "--relative",
        "--name-only", "--no-show-signature", "--format=%x00%h %cs %s", tip, "--", *paths,
    )  # fmt: skip
    commits = []
    for entry in (log or "").split("\0")[1:]:
        title, *files = filter(None, entry.split("\n"))
        name, day, subject = [*title.split(" ", 2), ""][:3]
        commit = Commit(
            name,
            date.fromisoformat(day),
            subject,
            {},
            [Path(it).stem for it in files if it.endswith(".md")],
        )
        for path in means:
            with suppress(ValueError, AttributeError):  # a commit may hold a conflict
                values = flatten(json.loads(git.show(name, path) or b"{}"))
                commit.measures |= {
                    key: it for key, it in values.items() if key.partition(".")[0] in FAMILIES
                }
        if project.relative(project.baseline) in files:
            with suppress(UserError):
                commit.baseline = decode(git.show(name, project.baseline) or b"", Pin, name).reason
        commits.append(commit)
    return commits
