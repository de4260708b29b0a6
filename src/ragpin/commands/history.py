"""The measures along a branch's commits."""

import json
from contextlib import suppress
from datetime import date
from pathlib import Path

from ragpin.errors import UserError
from ragpin.gate.pin import Pin
from ragpin.measures.names import FAMILIES, PARTS
from ragpin.project.layout import Project
from ragpin.project.params import flatten
from ragpin.project.results import decode, means_path
from ragpin.report.monitoring import Commit


def history(project: Project, revision: str, most: int) -> list[Commit]:
    """Return the commits that changed results, oldest first, along first parents."""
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
        migrations = [Path(file).stem for file in files if file.endswith(".md")]
        commit = Commit(name, date.fromisoformat(day), subject, {}, migrations)
        for path in means:
            with suppress(ValueError, AttributeError):  # a commit may hold a conflict
                for key, value in flatten(json.loads(git.show(name, path) or b"{}")).items():
                    if key.partition(".")[0] in FAMILIES:
                        commit.measures[key] = value
        if project.relative(project.baseline) in files:
            with suppress(UserError):
                commit.baseline = decode(git.show(name, project.baseline) or b"", Pin, name).reason
        commits.append(commit)
    return commits
