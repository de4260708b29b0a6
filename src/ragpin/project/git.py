"""What ragpin asks of Git."""

import os
import subprocess
from pathlib import Path

from ragpin.errors import UserError


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """Git's output, or None where it says no."""
        try:
            done = subprocess.run(
                ["git", "--no-optional-locks", *arguments],
                cwd=self.folder,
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
