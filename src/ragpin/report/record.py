"""The record of a migration, for the reviewer of a pull request."""

import json
from collections.abc import Iterator

import msgspec

from ragpin.labels.migration import Migration
from ragpin.labels.outcomes import Resolution
from ragpin.report import markdown
from ragpin.report.blocks import Block, Bullets, Heading, Literally, Paragraph
from ragpin.report.labels import answer_warnings, option, outcome_table
from ragpin.text.diff import marked
from ragpin.text.fold import fold
from ragpin.text.wording import count, excerpt, some

MOST_LISTED = 50
_DECISIONS = Heading("Decisions")
_OPEN = Heading("Still open")


def record(migration: Migration, number: int) -> str:
    """Return the migration's record in Markdown."""
    blocks: list[Block] = [
        Heading(f"Migration {number:04}: {title(migration)}", 1),
        Heading("Cause"),
        Bullets(_causes(migration)),
        Heading("Outcomes"),
        outcome_table(migration),
    ]
    for outcome in ("moved", "accepted", "removed"):
        found = (label for label in migration.resolutions if label.finding.outcome == outcome)
        if lines := [_line(migration, label) for label in found]:
            blocks += [Heading(outcome.capitalize()), _listed(lines)]
    if warnings := answer_warnings(migration):
        blocks += [Heading("Answers to check"), _listed(warnings)]
    if migration.decisions or migration.undecided:
        blocks.append(_DECISIONS)
    return markdown.render([*blocks, *_decisions(migration)])


def is_open(text: str) -> bool:
    """Tell whether a record still lists open labels."""
    return f"\n{markdown.render([_OPEN])}" in text


def continued(text: str, migration: Migration) -> str:
    """Return an open record with the decisions that were made since."""
    return text.partition(markdown.render([_OPEN]))[0] + markdown.render(_decisions(migration))


def title(migration: Migration) -> str:
    if migration.lock.chunker is None:
        return "first lock"
    if changes := _chunker_changes(migration):
        return ", ".join(f"chunk.{name} {new}" for name, _, new in changes)
    documents = list(_document_changes(migration))
    if len(documents) == 1:
        return f"{documents[0]} changed"
    return f"{len(documents)} documents changed" if documents else "labels changed"


def _causes(migration: Migration) -> list[str]:
    causes = [f"chunk.{name}: {old} → {new}" for name, old, new in _chunker_changes(migration)]
    if migration.is_recut:
        causes.append("The chunker's code cuts in another way.")
    causes += _listed([f"{name} {how}" for name, how in _document_changes(migration).items()]).items
    if new := [label.query_id for label in migration.resolutions if label.anchor is None]:
        causes.append(f"{count(len(new), 'label')} added, in {some(dict.fromkeys(new), 10)}")
    if removed := migration.counts().get("removed"):
        causes.append(f"{count(removed, 'label')} removed from the eval set")
    if adopted := [query.id for query in migration.adopted if migration.next_row(query)]:
        causes.append(f"Taken in from unanchored.jsonl: {some(adopted, MOST_LISTED)}")
    return causes or ["The labels were locked anew."]


def _chunker_changes(migration: Migration) -> list[tuple[str, object, object]]:
    old = msgspec.structs.asdict(migration.lock.chunker or migration.chunker)
    new = msgspec.structs.asdict(migration.chunker)
    return [(name, old[name], new[name]) for name in new if old[name] != new[name]]


def _document_changes(migration: Migration) -> dict[str, str]:
    """Say what became of the labelled documents. The lock knows no others."""
    changes = {}
    for name, locked in migration.lock.docs.items():
        if (page := migration.resolver.pages.get(name)) is None:
            successor = migration.resolver.sketches.follow(locked)
            renamed = successor.automatic and successor.place
            changes[name] = f"was renamed to {renamed.doc_id}" if renamed else "is gone"
        elif page.hash != locked.hash:
            changes[name] = "was edited"
    return changes


def _decisions(migration: Migration) -> Iterator[Block]:
    for decision in migration.decisions:
        query, label, place = decision.query, decision.label, decision.place
        assert query
        choice = "dropped" if decision.dropped else "accepted"
        yield Heading(f"{query.id}: {decision.finding.outcome}, {choice}", 3)
        lines = [f"Query: {query.text}", f"Was: {_quoted(label.doc_id, label.quote)}"]
        if place is None:
            yield Bullets([*lines, f"Why: {decision.finding.reason}"])
            if migration.next_row(query) is None:
                yield Paragraph("The query had no other evidence, and was removed:")
                yield Literally(json.dumps(query.source.fields, ensure_ascii=False), "json")
            continue
        new = option(migration.resolver, decision, place)
        yield Bullets([*lines, f"Now: {_quoted(place.doc_id, new.quote)}", *new.alerts])
        if new.diff:
            yield Literally(marked(new.diff), "text")
    if migration.undecided:
        yield _OPEN
        yield _listed([_line(migration, resolution) for resolution in migration.undecided])


def _line(migration: Migration, resolution: Resolution) -> str:
    label, place = resolution.label, resolution.place
    line = f"{resolution.query_id}: {_quoted(label.doc_id, label.quote and excerpt(label.quote))}"
    if place is None:
        return line
    quote = migration.resolver.quote(place) or ""
    rewritten = fold(quote) != fold(label.quote or "")
    return f"{line} → {_quoted(place.doc_id, excerpt(quote, 400) if rewritten else None)}"


def _quoted(doc_id: str, quote: str | None) -> str:
    return f"{doc_id} “{quote}”" if quote else doc_id


def _listed(lines: list[str]) -> Bullets:
    more = [f"and {len(lines) - MOST_LISTED:,} more"] if len(lines) > MOST_LISTED else []
    return Bullets(lines[:MOST_LISTED] + more)
