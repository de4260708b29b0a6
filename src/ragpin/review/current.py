"""Keeping the page on the documents and params as they are now.

Labels that were placed in yesterday's documents would reverse a migration that was made since.
"""

import os
from contextlib import suppress
from pathlib import Path

from ragpin.pipeline.runner import Memo, Runner
from ragpin.pipeline.stages.code import STATES
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.layout import Project

Stamps = dict[str, tuple[int, int, int]]


class CurrentRunner:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._memo: Memo = {}
        self._stamps: Stamps = {}

    def get(self) -> Runner:
        """Return a runner that reads all files anew, but the documents only after a change."""
        project = Project(self._root)
        # What Git ignores is no document.
        ignore_files = [folder / ".gitignore" for folder in project.corpus.resolve().parents]
        if (stamps := _stamps(ignore_files, project.corpus)) != self._stamps:
            self._memo.pop(SNAPSHOT, None)
            self._stamps = stamps
        for state in STATES.values():
            self._memo.pop(state, None)
        return Runner(project, self._memo)


def _stamps(ignore_files: list[Path], corpus: Path) -> Stamps:
    """Return each file's size and times, which show a change without reading the file."""
    names = [str(path) for path in (*ignore_files, corpus) if path.is_file()]
    for folder, subfolders, files in os.walk(corpus):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        names += [f"{folder}/{name}" for name in files]
    stamps = {}
    for name in names:
        with suppress(OSError):  # a broken link, or an editor's file that is gone again
            status = os.stat(name)  # noqa: PTH116  (a Path for each file is much slower)
            stamps[name] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return stamps
