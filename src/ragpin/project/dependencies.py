"""Optional dependencies, which dvc.yaml has no way to express.

A stage whose params name a file of the team's own adds it to its `deps`, and removes it later.
"""

import json
import re

from ragpin.progress import log
from ragpin.project.files import write
from ragpin.project.layout import Project

_MARK = "# named in params.yaml; ragpin keeps this line"


def declare(project: Project, stage: str, paths: list[str]) -> None:
    text = project.pipeline.read_bytes().decode()
    pattern = (
        rf"(?ms)(cmd: ragpin stage {stage}\b.*?^ *deps:(\r?\n))((?:[^\n]*{_MARK}\r?\n)*)( *)- "
    )
    if found := re.search(pattern, text):
        lines = "".join(f"{found[4]}- {json.dumps(path)} {_MARK}{found[2]}" for path in paths)
        if lines != found[3]:
            write(project.pipeline, text[: found.start(3)] + lines + text[found.end(3) :])
            log.info("dvc.yaml: the %s stage now depends on %s", stage, ", ".join(paths) or "less")
