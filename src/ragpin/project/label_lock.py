"""The label lock on disk."""

from functools import reduce

import msgspec

from ragpin.corpus.settings import ChunkSettings
from ragpin.errors import UserError
from ragpin.labels.lock import Lock, LockedDoc, LockedQuery
from ragpin.project import stored
from ragpin.project.conflicts import sides
from ragpin.project.layout import Project
from ragpin.project.transaction import refuse_if_interrupted


def encode_lock(lock: Lock) -> bytes:
    """Queries keep their order, so that the lines of two branches stay apart."""
    rows = [*lock.queries.values(), *(lock.docs[name] for name in sorted(lock.docs))]
    header = {"chunker": msgspec.to_builtins(lock.chunker)}
    if lock.chunker:
        del header["chunker"]["ignore"]  # it is no part of the format, and always empty here
    return stored.encode(header | ({"recuts": lock.recuts} if lock.recuts else {}), rows)


def decode_lock(content: bytes, name: object) -> Lock:
    fix = "After a merge, run: ragpin migrate. Otherwise restore it from Git."
    header, rows = stored.decode(content, LockedQuery | LockedDoc, name, fix)
    return Lock(
        msgspec.convert(header.get("chunker"), ChunkSettings | None),
        {row.id: row for row in rows if isinstance(row, LockedQuery)},
        {row.doc_id: row for row in rows if isinstance(row, LockedDoc)},
        header.get("recuts", 0),
    )


def decode_merged_lock(content: bytes | None, name: object) -> Lock:
    """Read a lock that may have conflict markers, or may not exist yet."""
    locks = [decode_lock(side, name) for side in sides(content)] if content else [Lock()]
    return reduce(Lock.merged_with, locks)


def lock_content(project: Project) -> bytes | None:
    """Return None only where there never was a lock: starting afresh would hide edited facts."""
    if project.lock.exists():
        return project.lock.read_bytes()
    for revision in ("HEAD", project.params.gate.base, f"origin/{project.params.gate.base}"):
        if project.git.show(revision, project.lock) is not None:
            raise UserError(
                f"{project.lock} is missing, but Git has it. "
                f"Restore it: git checkout {revision} -- {project.lock}"
            )
    return None


def require_lock(project: Project) -> bytes:
    refuse_if_interrupted(project)
    if (content := lock_content(project)) is None:
        raise UserError(f"{project.lock} is missing. Run: ragpin migrate")
    return content


def read_lock(project: Project) -> Lock:
    return decode_lock(require_lock(project), project.lock)
