"""What ragpin asks of Git."""

import os
import subprocess
from pathlib import Path, PurePosixPath

from ragpin.errors import UserError
from ragpin.text.digest import digest


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment: dict[str, str] = {}

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """Return Git's output, or None where it says no."""
        try:
            done = subprocess.run(
                ["git", "--no-optional-locks", *arguments],
                cwd=self.folder,
                env=os.environ | self.environment,
                input=stdin,
                capture_output=True,
            )
        except FileNotFoundError:
            raise UserError("Git is not on PATH. Install it.") from None
        return None if done.returncode else done.stdout

    def text(self, *arguments: str) -> str | None:
        output = self.run(*arguments)
        return None if output is None else os.fsdecode(output).strip()

    def top(self) -> Path | None:
        found = self.text("rev-parse", "--show-toplevel")
        return Path(found).resolve() if found else None

    def branch(self) -> str | None:
        return self.text("symbolic-ref", "--quiet", "--short", "HEAD")

    def commit(self, revision: str) -> str | None:
        """Resolve a revision. A CI checkout knows `main` only as `origin/main`."""
        for name in (revision, f"origin/{revision}"):
            if found := self.text(
                "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"
            ):
                return found
        return None

    def show(self, commit: str, path: Path) -> bytes | None:
        """Return a file as a commit has it, with LF line endings."""
        relative = Path(os.path.relpath(path, self.folder)).as_posix()
        content = self.run("cat-file", "blob", f"{commit}:./{relative}")
        return content and content.replace(b"\r\n", b"\n")

    def refuse_if_no_repository(self) -> None:
        if self.top() is None:
            raise UserError(
                "This folder is in no Git repository that Git will open. See: git status"
            )

    def visible_files(self, path: Path) -> list[Path]:
        """List the files below `path` that Git tracks or would track."""
        relative = os.path.relpath(path, self.folder)
        listed = self._list("--cached", "--others", "--exclude-standard", "--", relative)
        return [self.folder / name for name in set(listed)]

    def ignored(self, paths: list[Path]) -> list[Path]:
        names = b"\0".join(os.fsencode(os.path.relpath(path, self.folder)) for path in paths)
        listed = self.run("check-ignore", "-z", "--stdin", stdin=names) or b""
        return [self.folder / name for name in _names(listed)]

    def ignored_beside_tracked(self) -> set[str]:
        """Return the ignored files below this folder, or none where Git sees no document there."""
        ignored = self._list("--others", "--ignored", "--exclude-standard")
        if not ignored:
            return set()
        visible = self._list("--cached", "--others", "--exclude-standard")
        is_tracked = any(not PurePosixPath(name).name.startswith(".") for name in visible)
        return set(ignored) if is_tracked else set()

    def ignored_paths(self) -> list[str]:
        """Name what is ignored anywhere in the repository, with a folder standing for its files."""
        return self._list("--others", "--ignored", "--exclude-standard", "--directory", "--", ":/")

    def untracked(self) -> list[Path]:
        return [self.folder / name for name in self._list("--others", "--exclude-standard")]

    def _list(self, *options: str) -> list[str]:
        listed = self.run("ls-files", "-z", *options) or b""
        return _names(listed)

    def provide(self, paths: list[Path]) -> None:
        """Make sure that these paths are on disk, as in a workspace they are."""

    def provide_all(self) -> list[Path]:
        """Make sure that code can run here. Return the folders that Python must search first."""
        return []

    def object_ids(self) -> dict[str, str]:
        """Return the ID of each file that Git sees in the repository, as if all were added.

        Git knows most of them without reading the file, and a commit's are the same.
        """
        ids = self._staged_ids()
        changed = set(self._list("--modified", "--others", "--exclude-standard", "--", ":/"))
        files = []
        for name in sorted(changed):
            ids.pop(name, None)
            if (path := self.folder / name).is_symlink():
                hashed = self.run("hash-object", "--stdin", stdin=os.fsencode(path.readlink()))
                ids[name] = os.fsdecode(hashed or b"").strip()
            elif path.is_file():
                files.append(name)
            elif (path / ".git").exists():
                ids[name] = digest(Git(path).object_ids())
        for first in range(0, len(files), 200):  # a command line has a limited length
            batch = files[first : first + 200]
            hashes = (self.text("hash-object", "--", *batch) or "").split()
            ids.update(zip(batch, hashes, strict=True))
        for name in self._dirty_submodules():
            ids[name] = digest(Git(self.folder / name).object_ids())
        return ids

    def _staged_ids(self) -> dict[str, str]:
        entries = (entry.split("\t", 1) for entry in self._list("--stage", "--", ":/"))
        return {name: about.split()[1] for about, name in entries}

    def _dirty_submodules(self) -> list[str]:
        entries = (entry.split("\t", 1) for entry in self._list("--stage", "--", ":/"))
        names = [name for about, name in entries if about.startswith("160000")]
        return [name for name in names if self.run("status", "--porcelain", "--", name)]

    def has_unchanged(self, commit: str, path: Path) -> bool:
        """Tell whether Git tracks this path, and has it as the commit does."""
        is_tracked = self._list("--", os.path.relpath(path, self.folder))
        is_whole = is_tracked and not any(name.endswith(".dvc") for name in is_tracked)
        return bool(is_whole) and not self.changes(commit, path)

    def changes(self, commit: str, path: Path) -> list[str]:
        """Name the files below `path` that differ from a commit, or are new."""
        relative = os.path.relpath(path, self.folder)
        diff = self.run("diff", "-z", "--name-only", "--no-renames", commit, "--", relative) or b""
        changed = _names(diff)
        return changed + self._list("--others", "--exclude-standard", "--", relative)


def _names(listed: bytes) -> list[str]:
    """Split the output of a command that was given `-z`."""
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]
