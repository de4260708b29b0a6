"""Optional dependencies, which dvc.yaml has no way to express.

A stage that uses files of the team's own adds them to its `deps`, and removes them later.
"""

import json
import re

from ragpin.errors import UserError
from ragpin.external.imports import imported_files, module_files
from ragpin.progress import log
from ragpin.project.conflicts import sides
from ragpin.project.files import write
from ragpin.project.layout import Project

STAGES_WITH_OWN_FILES = ("chunk", "index", "retrieve", "answer")
_MARK = "# added by ragpin; once the file is gone, run: ragpin migrate"


def own_files(project: Project, stage: str) -> list[str]:
    """A team's code, model folder or prompt, which dvc.yaml does not list by itself."""
    chunk, index, retriever = project.params.chunk, project.params.index, project.params.retriever
    if stage == "chunk" and chunk.kind == "python":
        return _with_imports(project, chunk.code, module_files(str(chunk.target)))
    if stage == "index" and index.embeds and index.model and not index.base_url:
        return [index.model] if (project.root / index.model).is_dir() else []
    if stage == "retrieve" and retriever.is_own and retriever.code:  # dvc.yaml has that one
        return _with_imports(project, retriever.code, retriever.entry_files())[1:]
    if stage == "answer" and (answer := project.params.answer).is_own:
        return _with_imports(project, answer.code, answer.entry_files())
    if stage == "answer" and answer.kind == "llm" and answer.prompt:
        return [answer.prompt]
    return []


def _with_imports(project: Project, code: str | None, entries: list[str]) -> list[str]:
    """The declared code, or else the entry file, and then what it imports from elsewhere."""
    root = project.root.resolve()
    declared = [code] if code else [it for it in entries if (root / it).is_file()][:1]
    top, homes = project.git.top() or root, [(root / it).resolve() for it in declared]
    # Whichever of these is on the team's import path, a file too many only reruns the stage.
    around = (it for home in (root, *homes) for it in (home, *home.parents))
    folders = [it for it in {*around, root / "src", top / "src"} if it.is_relative_to(top)]
    starts = [file for folder in folders for it in entries if (file := folder / it).is_file()]
    folders += [file.parent for file in starts]
    starts += [file for it in declared for file in project.git.visible_files(project.root / it)]
    starts = [file.resolve() for file in starts]
    covered = [*homes, (root / project.params.code).resolve()]
    files = [it for it in imported_files(starts, folders) if it.is_relative_to(top)]
    files = [it for it in files if not any(map(it.is_relative_to, covered))]
    # What Git ignores, such as local settings, would be missing in CI.
    ignored = project.git.ignored(files) if files else []
    return declared + sorted({*map(project.relative, files)} - {*map(project.relative, ignored)})


def declare(project: Project, stage: str) -> None:
    text, paths = project.pipeline.read_bytes().decode(), own_files(project, stage)
    if len(versions := sides(text.encode())) > 1:
        ours, theirs = (re.sub(f".*{_MARK}\r?\n", "", it.decode()) for it in versions)
        if ours != theirs:
            raise UserError(f"{project.pipeline} has a merge conflict. Resolve it first.")
        write(project.pipeline, text := versions[0].decode())
    pattern = (
        rf"(?ms)(cmd: ragpin stage {stage}\b.*?^ *deps:(\r?\n))((?:[^\n]*{_MARK}\r?\n)*)( *)- "
    )
    if found := re.search(pattern, text):
        lines = "".join(f"{found[4]}- {json.dumps(path)} {_MARK}{found[2]}" for path in paths)
        if lines != found[3]:
            write(project.pipeline, text[: found.start(3)] + lines + text[found.end(3) :])
            log.info("dvc.yaml: the %s stage now depends on %s", stage, ", ".join(paths) or "less")
