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
    blocks: list[Block] = [
        Heading(f"Migration {number:04}: {title(migration)}", 1),
        Heading("Cause"),
        Bullets(_causes(migration)),
        Heading("Outcomes"),
        outcome_table(migration),
    ]
    for outcome in ("moved", "accepted", "removed"):
        if lines := [
            _line(migration, it) for it in migration.resolutions if it.finding.outcome == outcome
        ]:
            blocks += [Heading(outcome.capitalize()), _listed(lines)]
    if warnings := answer_warnings(migration):
        blocks += [Heading("Answers to check"), _listed(warnings)]
    if migration.decisions or migration.undecided:
        blocks.append(_DECISIONS)
    return markdown.render([*blocks, *_decisions(migration)])


def is_open(text: str) -> bool:
    return f"\n{markdown.render([_OPEN])}" in text


def continued(text: str, migration: Migration) -> str:
    """An open record, with the decisions that were made since."""
    return text.partition(markdown.render([_OPEN]))[0] + markdown.render(_decisions(migration))


def title(migration: Migration) -> str:
    if migration.lock.chunker is None:
        return "first lock"
    if changes := _chunker_changes(migration):
        return ", ".join(f"chunk.{name} {new}" for name, _, new in changes)
    if documents := _document_changes(migration):
        return (
            f"{next(iter(documents))} changed"
            if len(documents) == 1
            else f"{len(documents)} documents changed"
        )
    return "labels changed"


def _causes(migration: Migration) -> list[str]:
    causes = [f"chunk.{name}: {old} → {new}" for name, old, new in _chunker_changes(migration)]
    if migration.is_recut:
        causes.append("The chunker's code cuts in another way.")
    causes += _listed([f"{name} {how}" for name, how in _document_changes(migration).items()]).items
    if new := [it.query_id for it in migration.resolutions if it.anchor is None]:
        causes.append(f"{count(len(new), 'label')} added, in {some(dict.fromkeys(new), 10)}")
    if removed := migration.counts().get("removed"):
        causes.append(f"{count(removed, 'label')} removed from the eval set")
    if adopted := [query.id for query in migration.adopted if migration.next_row(query)]:
        causes.append(f"Taken in from unanchored.jsonl: {some(adopted, MOST_LISTED)}")
    return causes or ["The labels were locked anew."]


def _chunker_changes(migration: Migration) -> list[tuple[str, object, object]]:
    old, new = map(
        msgspec.structs.asdict, (migration.lock.chunker or migration.chunker, migration.chunker)
    )
    return [(name, old[name], new[name]) for name in new if old[name] != new[name]]


def _document_changes(migration: Migration) -> dict[str, str]:
    """Of the labelled documents: the lock knows no others."""
    changes = {}
    for name, locked in migration.lock.docs.items():
        if (page := migration.resolver.pages.get(name)) is None:
            heir = migration.resolver.sketches.follow(locked)
            changes[name] = (
                f"was renamed to {heir.places[0].doc_id}" if heir.automatic else "is gone"
            )
        elif page.hash != locked.hash:
            changes[name] = "was edited"
    return changes


def _decisions(migration: Migration) -> Iterator[Block]:
    for it in migration.decisions:
        assert it.query
        yield Heading(
            f"{it.query_id}: {it.finding.outcome}, {'dropped' if it.dropped else 'accepted'}", 3
        )
        lines = [f"Query: {it.query.text}", f"Was: {_quoted(it.label.doc_id, it.label.quote)}"]
        if it.place is None:
            yield Bullets([*lines, f"Why: {it.finding.reason}"])
            if migration.next_row(it.query) is None:
                yield Paragraph("The query had no other evidence, and was removed:")
                yield Literally(json.dumps(it.query.source.fields, ensure_ascii=False), "json")
            continue
        new = option(migration.resolver, it, it.place)
        yield Bullets([*lines, f"Now: {_quoted(it.place.doc_id, new.quote)}", *new.alerts])
        if new.diff:
            yield Literally(marked(new.diff), "text")
    if migration.undecided:
        yield _OPEN
        yield _listed([_line(migration, it) for it in migration.undecided])


def _line(migration: Migration, it: Resolution) -> str:
    line = f"{it.query_id}: {_quoted(it.label.doc_id, it.label.quote and excerpt(it.label.quote))}"
    if it.place is None:
        return line
    quote = migration.resolver.quote(it.place) or ""
    rewritten = fold(quote) != fold(it.label.quote or "")
    return f"{line} → {_quoted(it.place.doc_id, excerpt(quote, 400) if rewritten else None)}"


def _quoted(doc_id: str, quote: str | None) -> str:
    return f"{doc_id} “{quote}”" if quote else doc_id


def _listed(lines: list[str]) -> Bullets:
    more = [f"and {len(lines) - MOST_LISTED:,} more"] if len(lines) > MOST_LISTED else []
    return Bullets(lines[:MOST_LISTED] + more)
