"""The queues. Each lists what waits, and turns a decision into one change of the files.

Both read the files anew, so what an editor or another tab did meanwhile is kept.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Generic, Literal, TypeVar

import msgspec

from ragpin.answers.cases import Case
from ragpin.answers.claims import abstains
from ragpin.commands import add
from ragpin.commands.migrate import Migrator
from ragpin.corpus.readers import Corpus
from ragpin.errors import UserError
from ragpin.formats.jsonl import insert
from ragpin.formats.records import Record
from ragpin.labels.evalset import Query, Row, evidence_row
from ragpin.labels.outcomes import Resolution
from ragpin.measures.names import JUDGED
from ragpin.pipeline.lookups import keep_generated
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.sources import withheld
from ragpin.pipeline.stages.answer import CASES
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.monitoring import Watch
from ragpin.project.paid_rows import read_kept
from ragpin.project.transaction import Transaction
from ragpin.report.labels import old_sentence, option
from ragpin.review.disputes import Dispute, disputes
from ragpin.review.passages import Selection, around, hit_passage, label_at
from ragpin.text.digest import digest
from ragpin.text.words import words

T = TypeVar("T")
Rating = Annotated[float, msgspec.Meta(ge=0, le=1)]

MOST_SHOWN = 50


class OutdatedError(UserError):
    """The item on the page is no longer the one in the files."""


class Decision(msgspec.Struct):
    """What the page sends when a person decides. Each queue reads the fields that it needs."""

    action: Literal["save", "unanswerable", "accept", "replace", "reject"]
    key: str = ""
    query: str = ""
    selections: list[Selection] = []
    candidate: Annotated[int, msgspec.Meta(ge=0)] = 0
    grade: Annotated[int, msgspec.Meta(ge=1, le=3)] = 1
    tags: list[str] = []
    reference_answer: str = ""
    ratings: dict[str, Rating] = {}


@dataclass
class Queue(ABC, Generic[T]):
    """A tab of the page, whose items are of type T."""

    runner: Runner
    revision: str | None

    @abstractmethod
    def waiting(self) -> dict[str, T]:
        """Return the items, each under a name that stays the same from one request to the next."""

    @abstractmethod
    def show(self, item: T, /) -> Row:
        """Return what the page needs to show an item."""

    @abstractmethod
    def decide(self, decision: Decision, transaction: Transaction) -> str:
        """Write the decision to disk, and return a message that says what was done."""

    @property
    def corpus(self) -> Corpus:
        return self.runner[SNAPSHOT].corpus

    def listing(self) -> dict[str, Any]:
        waiting = self.waiting()
        items = []
        for name, item in islice(waiting.items(), MOST_SHOWN):
            shown = self.show(item)
            items.append({"key": f"{name}:{digest(shown)}"} | shown)
        return {"total": len(waiting), "items": items}

    def _as_seen(self, decision: Decision, waiting: dict[str, T]) -> T:
        """Return the item that was decided, if it still waits and still looks as it did."""
        name, _, seen = decision.key.rpartition(":")
        if name not in waiting or digest(self.show(waiting[name])) != seen:
            raise OutdatedError("That was decided or changed meanwhile, and nothing was written.")
        return waiting[name]

    def _add(self, decision: Decision, labels: Row, transaction: Transaction) -> str:
        question = decision.query.strip()
        for query in self.runner.project.labelled:
            if query.text.casefold() == question.casefold():
                raise UserError(f"That question is in the eval set already, as {query.id}.")
        extras = {"tags": decision.tags, "reference_answer": decision.reference_answer.strip()}
        row = {"id": add.new_id(self.runner, decision.query), "query": question} | labels
        row |= {name: value for name, value in extras.items() if value}
        add.append(self.runner, transaction, [Record("The new query", 0, row)])
        return f"Added {row['id']}"

    def _evidence(self, decision: Decision) -> list[Row]:
        labels = (selection.label(self.corpus, decision.grade) for selection in decision.selections)
        return [evidence_row(label) for label in labels]


class LabelQueue(Queue[Row]):
    """Production queries that the eval set lacks. A person may also type a question."""

    def waiting(self) -> dict[str, Row]:
        known = {tuple(words(query.text)) for query in self.runner.project.labelled}
        rows = read_kept(Watch.of(self.runner.project).queue, dict)
        return {row["query"]: row for row in rows if tuple(words(row["query"])) not in known}

    def show(self, row: Row) -> Row:
        return row

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        if decision.action == "unanswerable":
            return self._add(decision, {"unanswerable": True}, transaction)
        if not decision.selections:
            raise UserError("Select the text that answers it first.")
        return self._add(decision, {"evidence": self._evidence(decision)}, transaction)


class MigrationQueue(Queue[Resolution]):
    """Labels whose text was edited or deleted."""

    def waiting(self) -> dict[str, Resolution]:
        reading = Transaction(self.runner.project, read_only=True)
        return Migrator(self.runner, reading).questions

    def show(self, resolution: Resolution) -> Row:
        assert resolution.query
        label, finding, resolver = resolution.label, resolution.finding, resolver_of(self.runner)
        old = resolution.anchor.surroundings if resolution.anchor else None
        options = [option(resolver, resolution, place) for place in finding.places]
        return {
            "id": resolution.query_id,
            "query": resolution.query.text,
            "outcome": finding.outcome,
            "reason": finding.reason,
            "doc_id": label.doc_id,
            "quote": label.quote,
            "grade": label.grade,
            "old": [old.prefix if old else "", old_sentence(resolution), old.suffix if old else ""],
            "options": [
                {"passage": around(self.corpus, new.place), "diff": new.diff, "alerts": new.alerts}
                for new in options
            ],
        }

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        migrator = Migrator(self.runner, transaction)
        question = self._as_seen(decision, migrator.questions)
        places = [selection.place(self.corpus) for selection in decision.selections]
        places = places or question.finding.places[decision.candidate :]
        if decision.action != "reject" and not places:
            raise UserError("There is no candidate. Select the right text, or drop the label.")
        migrator.decide(question, None if decision.action == "reject" else places[0])
        done = "Dropped" if decision.action == "reject" else "Moved"
        return f"{done} the label of {question.query_id}"


class DisputedQueue(Queue[Dispute]):
    """Unjudged hits that displaced a query's evidence."""

    def waiting(self) -> dict[str, Dispute]:
        found = disputes(self.runner, self.revision)
        return {digest([dispute.query.id, dispute.hit]): dispute for dispute in found}

    def show(self, dispute: Dispute) -> Row:
        return {
            "id": dispute.query.id,
            "query": dispute.query.text,
            "rank": dispute.rank,
            "loss": dispute.loss,
            "expected": [around(self.corpus, place, 120) for place in dispute.expected],
            "passage": hit_passage(self.corpus, dispute.hit),
        }

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        dispute = self._as_seen(decision, self.waiting())
        query, kept = dispute.query, dispute.query.labels
        grade = 0 if decision.action == "reject" else max(label.grade for label in query.labels)
        new = [label_at(self.corpus, dispute.hit, grade)]
        if grade and decision.selections:
            new = [selection.label(self.corpus, grade) for selection in decision.selections]
        if decision.action == "replace":
            kept = [label for label in query.labels if not label.grade]
        add.extend(self.runner, transaction, query, kept + new)
        return f"Marked as {'relevant' if grade else 'not relevant'} to {query.id}"


class GeneratedQueue(Queue[Query]):
    """Generated queries, to be moved into the eval set or rejected."""

    def waiting(self) -> dict[str, Query]:
        done = withheld(self.runner.project)
        return {query.id: query for query in keep_generated(self.runner) if query.id not in done}

    def show(self, query: Query) -> Row:
        places = (resolver_of(self.runner).locate(label).place for label in query.labels)
        return {
            "query": query.text,
            "reference_answer": query.reference_answer or "",
            "passages": [around(self.corpus, place) for place in places if place],
        }

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        query, path = self._as_seen(decision, self.waiting()), self.runner.project.rejected
        origin = {"id": query.id, "generator": query.source.fields.get("generator")}
        if decision.action == "reject":
            row = origin | {"query": query.text}
            transaction.commit({path: insert(transaction.read(path) or b"", [row], query.id)})
            return "Rejected"
        evidence = self._evidence(decision) or query.source.fields["evidence"]
        return self._add(decision, {"evidence": evidence, "origin": origin}, transaction)


class CalibrationQueue(Queue[Case]):
    """Answers for a person to score. The judge's scores neither show nor choose the sample."""

    def waiting(self) -> dict[str, Case]:
        cases = []
        with suppress(UserError):  # no answers have been made yet
            cases = self.runner.load(CASES).value.cases
        rated = read_kept(self.runner.project.ratings, dict)
        done = {digest([row.get("query"), row.get("answer")]) for row in rated}
        keyed = {digest([case.query, case.answer]): case for case in cases if case.answer}
        unrated = sorted(keyed.keys() - done)
        return {key: keyed[key] for key in unrated if not abstains(keyed[key].answer or "")}

    def show(self, case: Case) -> Row:
        return msgspec.to_builtins(case) | {"questions": list(JUDGED.items())}

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        case, path = self._as_seen(decision, self.waiting()), self.runner.project.ratings
        row = msgspec.to_builtins(case) | {name: decision.ratings.get(name) for name in JUDGED}
        transaction.commit({path: insert(transaction.read(path) or b"", [row], decision.key)})
        return f"Scored the answer to {case.id}"


QUEUES: dict[str, Callable[[Runner, str | None], Queue[Any]]] = {
    "label": LabelQueue,
    "migration": MigrationQueue,
    "disputed": DisputedQueue,
    "generated": GeneratedQueue,
    "calibration": CalibrationQueue,
}
