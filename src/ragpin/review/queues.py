"""The queues. Each lists what waits, and turns a decision into one change of the files.

Both read the files anew, so what an editor or another tab did meanwhile is kept.
"""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from ragpin.answers.cases import Case
from ragpin.answers.claims import abstains
from ragpin.commands import add
from ragpin.commands.migrate import Migrator
from ragpin.errors import UserError
from ragpin.formats.jsonl import insert
from ragpin.formats.records import Record
from ragpin.labels.evalset import Row, evidence_row
from ragpin.labels.outcomes import Resolution
from ragpin.measures.names import JUDGED
from ragpin.pipeline.lookups import keep_generated
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.answer import CASES
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.monitoring import Watch
from ragpin.project.paid_rows import read_kept
from ragpin.project.transaction import Transaction
from ragpin.report.labels import old_sentence, option
from ragpin.review.disputes import Dispute, disputes
from ragpin.review.passages import Selection, around, hit_passage, label_at
from ragpin.synth.withheld import withheld_ids
from ragpin.text.digest import digest
from ragpin.text.words import words

T = TypeVar("T")
Rating = Annotated[float, msgspec.Meta(ge=0, le=1)]

MOST_SHOWN = 50


class OutdatedError(UserError):
    """The item on the page is no longer the one in the files."""


class Decision(msgspec.Struct):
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
class Queue(ABC):
    runner: Runner
    revision: str | None

    @abstractmethod
    def waiting(self) -> dict[str, Any]:
        """The items, each by a name that stays the same from one request to the next."""

    @abstractmethod
    def show(self, item: Any) -> dict[str, Any]:
        """What the page needs of it."""

    @abstractmethod
    def decide(self, decision: Decision, transaction: Transaction) -> str:
        """Returns what was done, once it is on disk."""

    def listing(self) -> dict[str, Any]:
        waiting = self.waiting()
        items = []
        for name, item in islice(waiting.items(), MOST_SHOWN):
            shown = self.show(item)
            items.append({"key": f"{name}:{digest(shown)}"} | shown)
        return {"total": len(waiting), "items": items}

    def _as_seen(self, decision: Decision, waiting: dict[str, T]) -> T:
        """A decision holds only for an item that still waits, and still looks as it did."""
        name, _, seen = decision.key.rpartition(":")
        if name not in waiting or digest(self.show(waiting[name])) != seen:
            raise OutdatedError("That was decided or changed meanwhile, and nothing was written.")
        return waiting[name]

    def _add(self, decision: Decision, labels: Row, transaction: Transaction) -> str:
        for query in self.runner.project.labelled:
            if query.text.casefold() == decision.query.strip().casefold():
                raise UserError(f"That question is in the eval set already, as {query.id}.")
        extras = {"tags": decision.tags, "reference_answer": decision.reference_answer.strip()}
        row = {
            "id": add.new_id(self.runner, decision.query),
            "query": decision.query.strip(),
        } | labels
        row |= {name: value for name, value in extras.items() if value}
        add.append(self.runner, transaction, [Record("The new query", 0, row)])
        return f"Added {row['id']}"

    def _evidence(self, decision: Decision) -> list[Row]:
        return [
            evidence_row(it.label(self.runner[SNAPSHOT].corpus, decision.grade))
            for it in decision.selections
        ]


class Label(Queue):
    def waiting(self) -> dict[str, Row]:
        known = {tuple(words(query.text)) for query in self.runner.project.labelled}
        rows = read_kept(Watch.of(self.runner.project).queue, dict)
        return {row["query"]: row for row in rows if tuple(words(row["query"])) not in known}

    def show(self, item: Row) -> Row:
        return item

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        if decision.action == "unanswerable":
            return self._add(decision, {"unanswerable": True}, transaction)
        if not decision.selections:
            raise UserError("Select the text that answers it first.")
        return self._add(decision, {"evidence": self._evidence(decision)}, transaction)


class Migration(Queue):
    def waiting(self) -> dict[str, Resolution]:
        reading = Transaction(self.runner.project, read_only=True)
        return Migrator(self.runner, reading).questions

    def show(self, item: Resolution) -> Row:
        assert item.query
        runner, old = self.runner, item.anchor.surroundings if item.anchor else None
        options = [option(resolver_of(runner), item, place) for place in item.finding.places]
        return {
            "id": item.query_id,
            "query": item.query.text,
            "outcome": item.finding.outcome,
            "reason": item.finding.reason,
            "doc_id": item.label.doc_id,
            "quote": item.label.quote,
            "grade": item.label.grade,
            "old": [old.prefix if old else "", old_sentence(item), old.suffix if old else ""],
            "options": [
                {
                    "passage": around(runner[SNAPSHOT].corpus, it.place),
                    "diff": it.diff,
                    "alerts": it.alerts,
                }
                for it in options
            ],
        }

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        migrator = Migrator(self.runner, transaction)
        question = self._as_seen(decision, migrator.questions)
        places = [it.place(self.runner[SNAPSHOT].corpus) for it in decision.selections]
        places = places or question.finding.places[decision.candidate :]
        if decision.action != "reject" and not places:
            raise UserError("There is no candidate. Select the right text, or drop the label.")
        migrator.decide(question, None if decision.action == "reject" else places[0])
        done = "Dropped" if decision.action == "reject" else "Moved"
        return f"{done} the label of {question.query_id}"


class Disputed(Queue):
    def waiting(self) -> dict[str, Dispute]:
        found = disputes(self.runner, self.revision)
        return {digest([dispute.query.id, dispute.hit]): dispute for dispute in found}

    def show(self, item: Dispute) -> Row:
        corpus = self.runner[SNAPSHOT].corpus
        return {
            "id": item.query.id,
            "query": item.query.text,
            "rank": item.rank,
            "loss": item.loss,
            "expected": [around(corpus, place, 120) for place in item.expected],
            "passage": hit_passage(corpus, item.hit),
        }

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        item, corpus = self._as_seen(decision, self.waiting()), self.runner[SNAPSHOT].corpus
        relevant = [label for label in item.query.labels if label.grade]
        grade = 0 if decision.action == "reject" else max(label.grade for label in relevant)
        new = [it.label(corpus, grade) for it in decision.selections if grade] or [
            label_at(corpus, item.hit, grade)
        ]
        kept = [
            it for it in item.query.labels if decision.action != "replace" or it not in relevant
        ]
        add.extend(self.runner, transaction, item.query, kept + new)
        return f"Marked as {'relevant' if grade else 'not relevant'} to {item.query.id}"


class Generated(Queue):
    def waiting(self) -> dict[str, Any]:
        runner = self.runner
        done = withheld_ids(runner.project.labelled, read_kept(runner.project.rejected, dict))
        return {it.id: it for it in keep_generated(runner) if it.id not in done}

    def show(self, item: Any) -> Row:
        places = (resolver_of(self.runner).locate(label).place for label in item.labels)
        passages = [around(self.runner[SNAPSHOT].corpus, place) for place in places if place]
        return {
            "query": item.text,
            "reference_answer": item.reference_answer or "",
            "passages": passages,
        }

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        item, path = self._as_seen(decision, self.waiting()), self.runner.project.rejected
        origin = {"id": item.id, "generator": item.source.fields.get("generator")}
        if decision.action == "reject":
            row = origin | {"query": item.text}
            transaction.commit({path: insert(transaction.read(path) or b"", [row], item.id)})
            return "Rejected"
        evidence = self._evidence(decision) or item.source.fields["evidence"]
        return self._add(decision, {"evidence": evidence, "origin": origin}, transaction)


class Calibration(Queue):
    """The judge's scores never reach the page, nor do they choose the sample."""

    def waiting(self) -> dict[str, Case]:
        project = self.runner.project
        cases = []
        with suppress(UserError):  # no answers have been made yet
            cases = self.runner.load(CASES).value.cases
        done = {
            digest([it.get("query"), it.get("answer")]) for it in read_kept(project.ratings, dict)
        }
        keyed = {digest([case.query, case.answer]): case for case in cases if case.answer}
        return {
            key: keyed[key]
            for key in sorted(keyed.keys() - done)
            if not abstains(keyed[key].answer or "")
        }

    def show(self, item: Case) -> Row:
        return msgspec.to_builtins(item) | {"questions": list(JUDGED.items())}

    def decide(self, decision: Decision, transaction: Transaction) -> str:
        item, path = self._as_seen(decision, self.waiting()), self.runner.project.ratings
        row = msgspec.to_builtins(item) | {name: decision.ratings.get(name) for name in JUDGED}
        transaction.commit({path: insert(transaction.read(path) or b"", [row], decision.key)})
        return f"Scored the answer to {item.id}"


QUEUES = {
    kind.__name__.lower(): kind for kind in (Label, Migration, Disputed, Generated, Calibration)
}
