"""A project as a commit has it, in a temporary folder that is filled as it is needed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ragpin.errors import UserError
from ragpin.project.dvc import get_from_dvc
from ragpin.project.git import Git
from ragpin.project.layout import Project

# What code needs and Git ignores. A commit borrows these from the workspace.
_INSTALLED = (".venv", "venv", "node_modules", ".env")
_PACKAGE_FILES = ("pyproject.toml", "setup.py")


class Checkout(Git):
    """Git, with a work tree and an index of its own. It changes nothing in the repository."""

    def __init__(self, workspace: Git, commit: str, temporary: Path) -> None:
        top = temporary / "tree"
        super().__init__(top / (workspace.text("rev-parse", "--show-prefix") or ""))
        self.folder.mkdir(parents=True)
        self.workspace = workspace
        self.revision = commit
        self.environment = {
            "GIT_DIR": workspace.text("rev-parse", "--absolute-git-dir") or "",
            "GIT_WORK_TREE": str(top),
            "GIT_INDEX_FILE": str(temporary / "index"),
        }
        self._provided: set[str] = set()
        if self.run("read-tree", commit) is None:
            raise UserError(f"Git cannot read the files of {commit}. Fetch it again.")

    def provide(self, paths: list[Path]) -> None:
        names = {os.path.relpath(path, self.folder) for path in paths} - self._provided
        self._provided |= names
        for name in names:
            # The .dvc file of a path lies beside it, or beside a folder above it.
            above = [
                f"{folder.as_posix()}.dvc"
                for folder in (Path(name), *Path(name).parents)
                if folder.name
            ]
            files = self.run("--literal-pathspecs", "ls-files", "-z", "--", name, *above) or b""
            self.run("checkout-index", "--quiet", "-z", "--stdin", stdin=files)
            tracked = os.fsdecode(files).split("\0")
            for pointer in (file for file in tracked if file.endswith(".dvc")):
                data = name if pointer in above else pointer.removesuffix(".dvc")
                get_from_dvc(self.workspace.folder, self.revision, data, self.folder / data)

    def provide_all(self) -> list[Path]:
        top, original = Path(self.environment["GIT_WORK_TREE"]), self.workspace.top() or Path()
        self.run("-C", str(top), "checkout-index", "--all", "--quiet")
        for name in self.workspace.ignored_paths():
            link = Path(os.path.normpath(self.folder / name))
            if link.name in _INSTALLED and link.parent.is_dir() and not link.exists():
                link.symlink_to((self.workspace.folder / name).resolve())
        installed = (Path(folder).resolve() for folder in sys.path if folder)
        inside = [path.relative_to(original) for path in installed if path.is_relative_to(original)]
        packaged = (self.folder / name for name in self._staged_ids())
        roots = [path.resolve().parent for path in packaged if path.name in _PACKAGE_FILES]
        folders = [top / path for path in inside]
        folders += [path for root in (self.folder, *roots, top) for path in (root / "src", root)]
        return [
            folder for folder in folders if folder.is_dir() and folder.resolve().is_relative_to(top)
        ]

    def object_ids(self) -> dict[str, str]:
        return self._staged_ids()


@contextmanager
def checked_out(project: Project, commit: str) -> Iterator[Project]:
    with TemporaryDirectory(prefix="ragpin-", ignore_cleanup_errors=True) as temporary:
        git = Checkout(project.git, commit, Path(temporary).resolve())
        copy = Project(git.folder, git, origin=project)
        git.provide([copy.params_file])
        yield copy
