"""Keeping the page on the documents and params as they are now.

Labels that were placed in yesterday's documents would reverse a migration that was made since.
"""

import os
from contextlib import suppress
from pathlib import Path

from ragpin.errors import UserError
from ragpin.project import fingerprint
from ragpin.project.layout import Project
from ragpin.workflows.workspace import Workspace

Stamps = dict[str, tuple[int, int, int]]


class CurrentWorkspace:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._workspace: Workspace | None = None
        self._stamps: Stamps = {}
        self._chunker_code: str | None = None

    def get(self) -> Workspace:
        """Reads the labels anew each time, and the documents only after a change."""
        project = Project(self._root)
        # What Git ignores is no document.
        ignore_files = [folder / ".gitignore" for folder in project.corpus.resolve().parents]
        stamps = _stamps([project.params_file, *ignore_files], project.corpus)
        self._refuse_edited_chunker(project)
        if self._workspace is None or stamps != self._stamps:
            self._workspace, self._stamps = Workspace(project), stamps
        self._workspace.reread_labels()
        return self._workspace

    def _refuse_edited_chunker(self, project: Project) -> None:
        """Python imports a team's chunker once, so this process would go on with the old code."""
        if project.params.chunk.kind != "python":
            return
        code = fingerprint.after(project, "chunk", {}).get("chunk.code")
        self._chunker_code = self._chunker_code or code
        if code != self._chunker_code:
            raise UserError("The chunker's code has changed. Start ragpin review again.")


def _stamps(settings: list[Path], corpus: Path) -> Stamps:
    """Sizes and times tell that a file has changed without reading it."""
    names = [str(path) for path in (*settings, corpus) if path.is_file()]
    for folder, subfolders, files in os.walk(corpus):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        names += [f"{folder}/{name}" for name in files]
    stamps = {}
    for name in names:
        with suppress(OSError):  # a broken link, or an editor's file that is gone again
            status = os.stat(name)  # noqa: PTH116  (a Path for each file is much slower)
            stamps[name] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return stamps
