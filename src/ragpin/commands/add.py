"""Adding queries to the eval set, locked."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from ragpin.errors import UserError
from ragpin.formats.jsonl import insert, place_among, rewrite
from ragpin.formats.records import Record
from ragpin.labels.evalset import (
    Label,
    Query,
    Row,
    made_up_id,
    parse_queries,
    parse_query,
    with_labels,
)
from ragpin.labels.lock import Lock
from ragpin.labels.migration import Migration
from ragpin.labels.outcomes import Finding
from ragpin.labels.resolve import Resolver
from ragpin.locate.scan import documents_holding
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.label_lock import encode_lock, read_lock
from ragpin.project.transaction import Transaction, writing
from ragpin.text.wording import excerpt, some


def add(
    runner: Runner, row: Row, doc_ids: list[str], quotes: list[str], **evidence: int | None
) -> str:
    """Add a query, and return its ID. A quote with no document is looked for everywhere."""
    if len(doc_ids) == 1:
        doc_ids = doc_ids * max(len(quotes), 1)
    if quotes:
        doc_ids = doc_ids or [_only_document_with(runner, quote) for quote in quotes]
        if len(doc_ids) != len(quotes):
            raise UserError("Give one --doc for all quotes, or one for each.")
        given = {name: value for name, value in evidence.items() if value is not None}
        pairs = zip(doc_ids, quotes, strict=True)
        row["evidence"] = [{"doc_id": doc_id, "quote": quote, **given} for doc_id, quote in pairs]
    elif doc_ids:
        grade = evidence.get("grade")
        row["expected_doc_ids"] = doc_ids if grade is None else dict.fromkeys(doc_ids, grade)
    row = {name: value for name, value in row.items() if value or name == "query"}
    with writing(runner.project) as transaction:
        transaction.read(runner.project.evalset)
        row = {"id": new_id(runner, row["query"])} | row
        append(runner, transaction, [Record("The new query", 0, row)])
    return row["id"]


def append(
    runner: Runner,
    transaction: Transaction,
    records: list[Record],
    also: Mapping[Path, bytes | None] = {},
) -> None:
    """Add these queries, and lock them alone: whatever else is pending stays pending."""
    project = runner.project
    original = transaction.read(project.evalset) or b""
    transaction.read(project.lock)
    lock = read_lock(project)
    known = [query.source for query in runner.project.labelled]
    queries = parse_queries([*known, *records])[len(known) :]
    migration = Migration(resolver_of(runner), queries, Lock(), project.params.chunk)
    migration.refuse_unknown_documents()
    if migration.undecided:
        finding = migration.undecided[0].finding
        raise UserError(f"{records[0].place}: {finding.reason}{_hint(finding, migration.resolver)}")
    rows = [row for query in queries if (row := migration.next_row(query))]
    contents = {
        project.evalset: insert(original, rows, queries[0].id) if rows else original,
        project.lock: _lock_with(lock, migration),
    }
    transaction.commit({**contents, **also})


def extend(runner: Runner, transaction: Transaction, query: Query, labels: list[Label]) -> None:
    """Give a query these labels and lock them. Those that it keeps keep their anchors."""
    project = runner.project
    original = transaction.read(project.evalset) or b""
    transaction.read(project.lock)
    lock = read_lock(project)
    changed = parse_query(query.source._replace(fields=with_labels(query, labels)))
    own = replace(
        lock, queries={name: lock.queries[name] for name in lock.queries.keys() & {query.id}}
    )
    migration = Migration(resolver_of(runner), [changed], own, project.params.chunk)
    if migration.undecided or "moved" in migration.counts():  # it may have moved to a mere copy
        raise UserError(f"A migration is pending for {query.id}. Run: ragpin migrate")
    rows = {query.source.line: migration.next_row(changed)}
    transaction.commit(
        {project.evalset: rewrite(original, rows), project.lock: _lock_with(lock, migration)}
    )


def _hint(finding: Finding, resolver: Resolver) -> str:
    if finding.outcome == "ambiguous":
        return f" It starts at {some(str(place.start) for place in finding.places)}."
    closest = finding.place and resolver.quote(finding.place)
    return f" The closest text is {excerpt(closest, 200)!r}." if closest else ""


def _lock_with(lock: Lock, migration: Migration) -> bytes:
    locked = migration.next_lock()
    # Today's paragraphs may include the edits that other labels have yet to be asked about.
    docs = {name: doc.knowing(b"") for name, doc in locked.docs.items()} | lock.docs
    queries = list((lock.queries | locked.queries).values())
    old, new = queries[: len(lock.queries)], queries[len(lock.queries) :]
    after = place_among([query.id for query in old], new[0].id) if new else 0
    placed = {query.id: query for query in [*old[:after], *new, *old[after:]]}
    return encode_lock(replace(lock, queries=placed, docs=docs))


def new_id(runner: Runner, question: str) -> str:
    """Return an ID that follows from the question, so that no other branch gives it to another."""
    taken = {query.id for query in runner.project.labelled}
    repeats = (made_up_id(f"{question} {number}") for number in count(2))
    return next(name for name in chain([made_up_id(question)], repeats) if name not in taken)


def _only_document_with(runner: Runner, quote: str) -> str:
    found = documents_holding(runner[SNAPSHOT].pages, [quote])[quote]
    if len(found) != 1:
        where = f"is in {some(found)}. Choose one with --doc" if found else "is in no document"
        raise UserError(f"The quote {excerpt(quote)!r} {where}.")
    return found[0]
