"""What ragpin asks of Git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ragpin.errors import UserError


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(
        self, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] = {}
    ) -> bytes | None:
        """Git's output, or None where it says no."""
        try:
            done = subprocess.run(
                ["git", "--no-optional-locks", *arguments],
                cwd=self.folder,
                env=os.environ | dict(environment),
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
        """A CI checkout knows `main` only as `origin/main`."""
        for name in (revision, f"origin/{revision}"):
            if found := self.text(
                "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"
            ):
                return found
        return None

    def show(self, commit: str, path: Path) -> bytes | None:
        """A file as a commit has it, with LF line endings."""
        relative = Path(os.path.relpath(path, self.folder)).as_posix()
        content = self.run("cat-file", "blob", f"{commit}:./{relative}")
        return content and content.replace(b"\r\n", b"\n")

    def visible_files(self, path: Path) -> list[Path]:
        """The files below `path` that Git tracks or would track."""
        relative = os.path.relpath(path, self.folder)
        listed = self.run("ls-files", "-z", "-co", "--exclude-standard", "--", relative) or b""
        return [self.folder / os.fsdecode(name) for name in set(listed.split(b"\0")) if name]

    def ignored(self, paths: list[Path]) -> list[Path]:
        names = b"\0".join(os.fsencode(os.path.relpath(path, self.folder)) for path in paths)
        listed = self.run("check-ignore", "-z", "--stdin", stdin=names) or b""
        return [self.folder / os.fsdecode(name) for name in listed.split(b"\0") if name]

    def ignored_beside_tracked(self) -> set[str]:
        """Return the ignored files below this folder, or none where Git sees no document there."""
        ignored = self._list("--others", "--ignored", "--exclude-standard")
        if not ignored:
            return set()
        visible = self._list("--cached", "--others", "--exclude-standard")
        is_tracked = any(not PurePosixPath(name).name.startswith(".") for name in visible)
        return set(ignored) if is_tracked else set()

    def untracked(self) -> list[Path]:
        return [self.folder / name for name in self._list("--others", "--exclude-standard")]

    def _list(self, *options: str) -> list[str]:
        listed = self.run("ls-files", "-z", *options) or b""
        return [os.fsdecode(name) for name in listed.split(b"\0") if name]

    def export(self, commit: str, paths: list[Path], target: Path) -> None:
        """Write what a commit has below these paths into `target`, as the repository's top."""
        index = {"GIT_INDEX_FILE": str(target.with_suffix(".index"))}
        names = [os.path.relpath(path, self.folder) for path in paths]
        self.run("read-tree", commit, environment=index)
        files = self.run("--literal-pathspecs", "ls-files", "-z", "--", *names, environment=index)
        arguments = "checkout-index", f"--prefix={target}/", "-z", "--stdin"
        self.run(*arguments, stdin=files or b"", environment=index)

    def changes(self, commit: str, path: Path) -> dict[str, str]:
        """The files below `path` that differ from a commit, each with Git's letter for how."""
        relative = os.path.relpath(path, self.folder)
        diff = self.run(
            "diff", "-z", "--name-status", "--no-renames", "--relative", commit, "--", relative
        )
        words = os.fsdecode(diff or b"").split("\0")
        untracked = os.fsdecode(
            self.run("ls-files", "-zo", "--exclude-standard", "--", relative) or b""
        )
        changes = dict(zip(words[1::2], words[::2], strict=False))
        return changes | dict.fromkeys(filter(None, untracked.split("\0")), "A")
