"""Changing several files as one.

The new contents go into a journal first, and its appearance is the moment of the change. Whatever
a crash leaves undone, the next command that writes completes.
"""

from pathlib import Path

import msgspec

from ragpin.errors import UserError
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.text.digest import digest


class _Step(msgspec.Struct):
    path: str
    old: str | None
    new: bytes | None


class Transaction:
    """Refuses to write over a file that has changed since it was read through here."""

    def __init__(self, project: Project, read_only: bool = False) -> None:
        self.project = project
        self._seen: dict[Path, bytes | None] = {}
        self._before: dict[Path, bytes | None] = {}
        refuse_if_interrupted(project) if read_only else complete(project)

    def read(self, path: Path) -> bytes | None:
        return self._seen.setdefault(path, _content(path))

    def commit(self, contents: dict[Path, bytes | None]) -> None:
        """None deletes a file."""
        steps = []
        for path, new in contents.items():
            if (old := _content(path)) != self._seen.get(path, old):
                raise UserError(f"{path} was changed meanwhile, and is left alone. Try again.")
            if old != new:
                self._before.setdefault(path, old)
                steps.append(_Step(self.project.relative(path), _hash(old), new))
        if steps:
            write(self.project.journal, msgspec.msgpack.encode(steps), durable=True)
            complete(self.project)
        self._seen |= contents

    def undo(self) -> None:
        self.commit(dict(self._before))


def complete(project: Project) -> None:
    if not project.journal.exists():
        return
    steps = msgspec.msgpack.decode(project.journal.read_bytes(), type=list[_Step])
    for step in steps:
        if _hash(_content(project.root / step.path)) not in (step.old, _hash(step.new)):
            raise UserError(
                f"{step.path} was edited after a change to it was interrupted. To keep your edit "
                f"and give up that change, delete {project.journal}."
            )
    for step in steps:
        if step.new is None:
            (project.root / step.path).unlink(missing_ok=True)
        else:
            write(project.root / step.path, step.new, durable=True)
    project.journal.unlink()


def refuse_if_interrupted(project: Project) -> None:
    if project.journal.exists():
        raise UserError("A change to the labels was interrupted. To complete it: ragpin migrate")


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _hash(content: bytes | None) -> str | None:
    return None if content is None else digest(content)
