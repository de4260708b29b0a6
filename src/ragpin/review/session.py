"""What the page can ask for, one request at a time."""

from contextlib import suppress
from itertools import zip_longest
from typing import Any

from ragpin.errors import UserError
from ragpin.locate.place import Place
from ragpin.pipeline.runner import Memo, Runner
from ragpin.pipeline.stages import retrieve
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.pipeline.stages.index import INDEX
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.layout import Project
from ragpin.project.transaction import Transaction, writing
from ragpin.review.current import CurrentRunner
from ragpin.review.passages import PassageView, hit_passage, passage
from ragpin.review.queues import QUEUES, Decision

HITS_EACH = 8


class Session:
    def __init__(self, project: Project, revision: str | None) -> None:
        self.project = project
        self.revision = revision
        self.runner = CurrentRunner(project.root)
        self._lexical_memo: Memo = {}
        self.done: list[Transaction | None] = []
        """Each decision is here under its number, until it is undone."""

    def warm_up(self) -> None:
        """Do what the first search and the first save would otherwise wait for."""
        with suppress(UserError):  # the request that needs it will report it
            runner = self.runner.get()
            resolver_of(runner).sketches.lock(next(iter(runner[SNAPSHOT].corpus)))
            self._lexical(runner).made(INDEX)

    def listing(self, queue: str) -> dict[str, Any]:
        return QUEUES[queue](self.runner.get(), self.revision).listing()

    def decide(self, queue: str, decision: Decision) -> dict[str, Any]:
        with writing(self.project) as transaction:
            runner = self.runner.get()
            transaction.read(runner.project.evalset)
            message = QUEUES[queue](runner, self.revision).decide(decision, transaction)
        self.done.append(transaction)
        return {"message": message, "undo": len(self.done) - 1}

    def undo(self, number: int) -> dict[str, Any]:
        transaction = self.done[number] if 0 <= number < len(self.done) else None
        if transaction is None:
            raise UserError("There is nothing to undo.")
        transaction.undo()
        self.done[number] = None
        return {"message": "Undone"}

    def search(self, query: str) -> dict[str, Any]:
        """Return hits of the configured retriever and BM25 in turns, so labels favour neither."""
        runner = self.runner.get()
        params = runner.project.params
        asked, runs, problem = {"search": query}, {}, ""
        is_builtin = params.retriever.kind == "builtin"
        name: str = params.index.kind if is_builtin else params.retriever.kind
        if name != "bm25":
            try:
                runs[name] = retrieve.search(runner, asked, HITS_EACH)
            except UserError as error:
                problem = str(error)
        runs["bm25"] = retrieve.search(self._lexical(runner), asked, HITS_EACH)
        pooled: dict[Place, list[str]] = {}
        for hits in zip_longest(*(run.to_pylist() for run in runs.values())):
            for finder, hit in zip(runs, hits, strict=True):
                if hit:
                    place = Place(hit["doc_id"], hit["start"], hit["end"])
                    pooled.setdefault(place, []).append(finder)
        shown = [
            {"passage": hit_passage(runner[SNAPSHOT].corpus, place), "found_by": finders}
            for place, finders in pooled.items()
        ]
        return {"hits": shown, "problem": problem}

    def document(self, doc_id: str, start: int, end: int) -> PassageView:
        return passage(self.runner.get()[SNAPSHOT].corpus, doc_id, marks=[(start, end)])

    def _lexical(self, runner: Runner) -> Runner:
        """Return a runner for BM25, whose index does not displace the configured one."""
        lexical = runner.with_params({"retriever.kind": "builtin", "index.kind": "bm25"})
        lexical.given |= {output: runner.made(output) for output in (SNAPSHOT, CHUNKS)}
        lexical.memo = self._lexical_memo
        return lexical
