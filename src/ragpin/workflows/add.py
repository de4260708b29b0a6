"""Adding queries to the eval set, locked."""

import re
from collections.abc import Mapping
from pathlib import Path

from ragpin.errors import UserError
from ragpin.labels.evalset import (
    Label,
    Query,
    Row,
    parse_queries,
    parse_query,
    rewrite,
    with_labels,
)
from ragpin.labels.lock import Lock
from ragpin.labels.migration import Migration
from ragpin.project.locks import encode_lock, read_lock
from ragpin.project.transaction import Transaction, writing
from ragpin.text.records import Record
from ragpin.text.wording import excerpt, some
from ragpin.workflows.workspace import Workspace


def add(
    workspace: Workspace, row: Row, doc_ids: list[str], quotes: list[str], **evidence: int | None
) -> str:
    """Documents and quotes pair up in order; a quote on its own is looked for everywhere."""
    if len(doc_ids) == 1:
        doc_ids = doc_ids * max(len(quotes), 1)
    if quotes:
        doc_ids = doc_ids or [_only_document_with(workspace, quote) for quote in quotes]
        if len(doc_ids) != len(quotes):
            raise UserError("Give one --doc for all quotes, or one for each.")
        given = {name: value for name, value in evidence.items() if value is not None}
        pairs = zip(doc_ids, quotes, strict=True)
        row["evidence"] = [{"doc_id": doc_id, "quote": quote, **given} for doc_id, quote in pairs]
    elif doc_ids:
        grade = evidence.get("grade")
        row["expected_doc_ids"] = doc_ids if grade is None else dict.fromkeys(doc_ids, grade)
    row = {name: value for name, value in row.items() if value or name == "query"}
    with writing(workspace.project) as transaction:
        transaction.read(workspace.project.evalset)
        row = {"id": next_id(workspace)} | row
        append(workspace, transaction, [Record("The new query", 0, row)])
    return row["id"]


def append(
    workspace: Workspace,
    transaction: Transaction,
    records: list[Record],
    also: Mapping[Path, bytes | None] = {},
) -> None:
    """Locks these queries alone: whatever else is pending stays pending."""
    project = workspace.project
    original = transaction.read(project.evalset) or b""
    transaction.read(project.lock)
    lock = read_lock(project)
    known = [query.source for query in workspace.labelled]
    queries = parse_queries([*known, *records])[len(known) :]
    migration = Migration(workspace.resolver, queries, Lock(), project.params.chunk)
    for it in migration.undecided[:1]:
        starts = some(str(place.start) for place in it.finding.places)
        close = it.finding.place and workspace.resolver.quote(it.finding.place)
        hint = f" It starts at {starts}." if it.finding.outcome == "ambiguous" else ""
        hint = hint or (f" The closest text is {excerpt(close, 200)!r}." if close else "")
        raise UserError(f"{records[0].place}: {it.finding.reason}{hint}")
    rows = [row for query in queries if (row := migration.next_row(query))]
    contents = {
        project.evalset: rewrite(original, added=rows),
        project.lock: _lock_with(lock, migration),
    }
    transaction.commit({**contents, **also})


def extend(
    workspace: Workspace, transaction: Transaction, query: Query, labels: list[Label]
) -> None:
    """Give a query these labels and lock them. Those that it keeps keep their anchors."""
    project = workspace.project
    original = transaction.read(project.evalset) or b""
    transaction.read(project.lock)
    lock = read_lock(project)
    changed = parse_query(query.source._replace(fields=with_labels(query, labels)))
    own = Lock(None, {name: it for name, it in lock.queries.items() if name == query.id}, lock.docs)
    migration = Migration(workspace.resolver, [changed], own, project.params.chunk)
    if any(
        it.anchor and it.finding.outcome not in ("unchanged", "removed")
        for it in migration.resolutions
    ):
        raise UserError(f"A migration is pending for {query.id}. Run: ragpin migrate")
    rows = {query.source.line: migration.next_row(changed)}
    transaction.commit(
        {project.evalset: rewrite(original, rows), project.lock: _lock_with(lock, migration)}
    )


def _lock_with(lock: Lock, migration: Migration) -> bytes:
    locked = migration.next_lock()
    # Today's paragraphs may include the edits that other labels have yet to be asked about.
    docs = {name: doc.knowing(b"") for name, doc in locked.docs.items()} | lock.docs
    return encode_lock(Lock(lock.chunker, lock.queries | locked.queries, docs))


def next_id(workspace: Workspace) -> str:
    """Past every number in use, so that a removed query's results are not taken for this one's."""
    names = [*(query.id for query in workspace.labelled), *read_lock(workspace.project).queries]
    numbers = [int(found[1]) for name in names if (found := re.fullmatch(r"q-(\d{1,9})", name))]
    return f"q-{max(numbers, default=0) + 1:03}"


def _only_document_with(workspace: Workspace, quote: str) -> str:
    found = [doc_id for doc_id, page in workspace.resolver.pages.items() if page.find(quote)]
    if len(found) != 1:
        where = f"is in {some(found)}. Choose one with --doc" if found else "is in no document"
        raise UserError(f"The quote {excerpt(quote)!r} {where}.")
    return found[0]
