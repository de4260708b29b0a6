"""Deciding and recording a migration."""

import re
from contextlib import suppress
from pathlib import Path

from ragpin.commands.base import base_of
from ragpin.errors import UserError, suggestion
from ragpin.formats.jsonl import rewrite
from ragpin.formats.records import decode_text, parse_jsonl
from ragpin.labels.evalset import Query, parse_queries
from ragpin.labels.migration import Migration
from ragpin.labels.outcomes import Resolution
from ragpin.labels.travel import by_way_of
from ragpin.labels.unanchored import without_reason
from ragpin.locate.place import Place
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.project.conflicts import merge_rows, sides
from ragpin.project.label_lock import decode_merged_lock, encode_lock, lock_content
from ragpin.project.transaction import Transaction
from ragpin.report import record
from ragpin.text.digest import digest

_BASES: dict[tuple[Path, str | None], Migration] = {}
"""The labels of a project at a commit. The review page needs them for every decision."""


class Migrator:
    """A migration on disk. It reads the labels' files once, and writes them at each decision."""

    def __init__(self, runner: Runner, transaction: Transaction) -> None:
        self.project = project = runner.project
        self.transaction = transaction
        if not project.evalset.exists():
            raise UserError(f"{project.evalset} does not exist. Check labels.evalset.")
        self.merged = len(sides(transaction.read(project.lock) or b"")) > 1
        lock = decode_merged_lock(lock_content(project), project.lock)
        self._evalset, queries = self._read_rows(project.evalset)
        self._unanchored, waiting = self._read_rows(project.unanchored)
        taken = {query.id for query in queries}
        waiting = [query for query in waiting if query.id not in taken]
        self.migration = Migration(
            resolver_of(runner), queries, lock, project.params.chunk, waiting
        )
        if from_the_base := _by_way_of_the_base(runner, self.migration):
            self.migration.defer_to(from_the_base)
        self.migration.refuse_unknown_documents()
        self.record: Path | None = None
        self._earlier = ""

    @property
    def questions(self) -> dict[str, Resolution]:
        """The open labels, by a key that changes when the label or a candidate's text does."""
        return {self._key(question): question for question in self.migration.questions}

    def choose(self, query_id: str, candidate: int | None) -> None:
        """Decide all open labels of a query: take the candidate with this number, or drop them."""
        questions = self.migration.questions
        if not (own := [question for question in questions if question.query_id == query_id]):
            hint = suggestion(query_id, [question.query_id for question in questions])
            raise UserError(f"No label of {query_id!r} needs a decision.{hint}")
        for question in own:
            places = question.finding.places
            if candidate is not None and not 1 <= candidate <= len(places):
                raise UserError(
                    f"{query_id} is {question.finding.outcome}, and has no candidate {candidate}. "
                    f"Edit its label in the eval set, or use --drop {query_id}."
                )
            question.decide(None if candidate is None else places[candidate - 1])

    def decide(self, resolution: Resolution, place: Place | None) -> None:
        resolution.decide(place)
        self.save()

    def save(self) -> None:
        project, migration = self.project, self.migration
        adopted = migration.adopted
        rows = [row for query in adopted if (row := migration.next_row(query))]
        added = [without_reason(row) for row in rows]
        still_waiting = migration.next_rows(migration.unanchored) | {
            query.source.line: None for query in adopted
        }
        unanchored = rewrite(self._unanchored, still_waiting)
        contents = {
            project.evalset: rewrite(self._evalset, migration.next_rows(migration.queries), added),
            project.unanchored: unanchored if unanchored.strip() else None,
            project.lock: encode_lock(migration.next_lock()),
        }
        self.transaction.commit(contents | self._record(contents[project.lock] or b""))

    def _key(self, question: Resolution) -> str:
        assert question.query
        pages = self.migration.resolver.pages
        candidates = [(place, pages[place.doc_id].hash) for place in question.finding.places]
        label = question.key, question.label.grade
        return digest([question.query_id, question.query.text, label, candidates])

    def _read_rows(self, path: Path) -> tuple[bytes, list[Query]]:
        content = self.transaction.read(path) or b""
        if len(versions := sides(content)) > 1:
            content = merge_rows(
                self.project.git.show(":1", path) or b"", versions[0], versions[1], path
            )
        return content, parse_queries(parse_jsonl(decode_text(content, path), path))

    def _record(self, lock: bytes) -> dict[Path, bytes | None]:
        migration = self.migration
        automatic = migration.lock.chunker != migration.chunker or any(
            resolution.finding.automatic and resolution.finding.outcome != "unchanged"
            for resolution in migration.resolutions
        )
        if not (automatic or migration.decisions or migration.adopted):
            return {}
        if self.record is None:
            self.record = self._record_path(automatic, digest(lock)[:4])
        if self._earlier:
            return {self.record: record.continued(self._earlier, migration).encode()}
        return {self.record: record.record(migration, int(self.record.name[:4])).encode()}

    def _record_path(self, automatic: bool, tag: str) -> Path:
        """Decisions on what the last record left open join it, until it is committed."""
        last = max(self.project.migrations.glob("[0-9][0-9][0-9][0-9]-*.md"), default=None)
        uncommitted = last and not automatic and self.project.git.show("HEAD", last) is None
        if last and uncommitted and record.is_open(text := decode_text(last.read_bytes(), last)):
            self._earlier = text
            return last
        slug = "-".join(re.findall(r"[a-z0-9]+", record.title(self.migration).lower()))[:50]
        # The tag keeps the records of two branches from colliding.
        return (
            self.project.migrations / f"{int(last.name[:4]) + 1 if last else 1:04}-{slug}-{tag}.md"
        )


def _by_way_of_the_base(runner: Runner, migration: Migration) -> Migration | None:
    """Place the labels as CI would, so that locking them cannot hide what it would ask about."""
    outcomes = {resolution.finding.outcome for resolution in migration.resolutions}
    if outcomes <= {"unchanged", "rechunked", "removed"}:
        return None
    with suppress(UserError), base_of(runner, None) as base:
        key = runner.project.root.resolve(), base.commit
        if key not in _BASES and base.corpus_change and base.migration:
            _BASES[key] = base.migration
        if key in _BASES:
            return by_way_of(_BASES[key], migration)
    return None
