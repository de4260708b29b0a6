"""Changing several files as one, and one writer at a time.

The new contents go into a journal first, and its appearance is the moment of the change. Whatever
a crash leaves undone, the next command that writes completes. Commands and the review page take
turns through `writing`. An editor does not, so a file that changed meanwhile is never written over.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from ragpin.errors import UserError
from ragpin.formats.files import write
from ragpin.progress import log
from ragpin.project.layout import Project
from ragpin.text.digest import digest

_QUIET_WAIT_SECONDS = 1


class _Step(msgspec.Struct):
    path: str
    old: str | None
    new: bytes | None


class Transaction:
    """A change of several files. It refuses to write over one that changed after it was read."""

    def __init__(self, project: Project, read_only: bool = False) -> None:
        self.project = project
        self._seen: dict[Path, bytes | None] = {}
        self._before: dict[Path, bytes | None] = {}
        refuse_if_interrupted(project) if read_only else complete(project)

    def read(self, path: Path) -> bytes | None:
        return self._seen.setdefault(path, _content(path))

    @property
    def outdated(self) -> bool:
        """Tell whether someone else has changed a file that was read through here."""
        return any(_content(path) != content for path, content in self._seen.items())

    def commit(self, contents: dict[Path, bytes | None]) -> None:
        """Write all these files as one change. None deletes a file."""
        with _only_writer(self.project):
            complete(self.project)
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


@contextmanager
def writing(project: Project) -> Iterator[Transaction]:
    """Other writers wait until the block ends, so read in it, and never ask a person in it."""
    with _only_writer(project):
        yield Transaction(project)


def complete(project: Project) -> None:
    with _only_writer(project):
        if project.journal.exists():
            _apply_journal(project)


def refuse_if_interrupted(project: Project) -> None:
    if not project.journal.exists():
        return
    with _only_writer(project):  # the journal of a writer that is still at work will be gone
        if project.journal.exists():
            raise UserError(
                "A change to the labels was interrupted. To complete it: ragpin migrate"
            )


@contextmanager
def _only_writer(project: Project) -> Iterator[None]:
    """A thread may take the lock again. The system frees it when its process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(project.scratch().resolve() / "writer.lock", is_singleton=True)
    try:
        held = lock.acquire(timeout=_QUIET_WAIT_SECONDS)
    except Timeout:
        log.info("Waiting for another ragpin process that is changing the labels.")
        held = lock.acquire()
    with held:
        yield


def _apply_journal(project: Project) -> None:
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


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _hash(content: bytes | None) -> str | None:
    return None if content is None else digest(content)
