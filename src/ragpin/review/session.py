"""What the page can ask for, one request at a time."""

from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import msgspec

from ragpin.errors import UserError
from ragpin.measures.results import Place
from ragpin.project.layout import Project
from ragpin.project.transaction import Transaction, writing
from ragpin.retrieval.builtin import build_index, search_index
from ragpin.retrieval.index import Index
from ragpin.review.current import CurrentWorkspace
from ragpin.review.passages import Passage, hit_passage, passage
from ragpin.review.queues import QUEUES, Decision
from ragpin.workflows.workspace import Workspace

HITS_EACH = 8


class Session:
    def __init__(self, project: Project, revision: str | None) -> None:
        self.project = project
        self.revision = revision
        self.workspace = CurrentWorkspace(project.root)
        self.done: list[Transaction | None] = []

    def warm_up(self) -> None:
        """Does what the first search and the first save would otherwise wait for."""
        with suppress(UserError):  # the request that needs it will report it
            workspace = self.workspace.get()
            workspace.resolver.sketches.lock(next(iter(workspace.corpus)))
            _lexical_index(workspace)

    def listing(self, queue: str) -> dict[str, Any]:
        return QUEUES[queue](self.workspace.get(), self.revision).listing()

    def decide(self, queue: str, decision: Decision) -> dict[str, Any]:
        with writing(self.project) as transaction:
            workspace = self.workspace.get()
            transaction.read(workspace.project.evalset)
            message = QUEUES[queue](workspace, self.revision).decide(decision, transaction)
        self.done.append(transaction)
        return {"message": message, "undo": len(self.done) - 1}

    def undo(self, number: int) -> dict[str, Any]:
        if not 0 <= number < len(self.done) or (transaction := self.done[number]) is None:
            raise UserError("There is nothing to undo.")
        transaction.undo()
        self.done[number] = None
        return {"message": "Undone"}

    def search(self, query: str) -> dict[str, Any]:
        """Hits of the configured retriever and of BM25 in turns, so labels favour neither."""
        workspace = self.workspace.get()
        params = workspace.project.params
        asked, runs, problem = {"search": query}, {}, ""
        if params.retriever.kind != "builtin" or params.index.kind != "bm25":
            name = (
                params.index.kind if params.retriever.kind == "builtin" else params.retriever.kind
            )
            try:
                runs[name] = workspace.search(asked, HITS_EACH)
            except UserError as error:
                problem = str(error)
        lexical = _lexical_index(workspace)
        runs["bm25"] = search_index(
            lexical, workspace.chunks, asked, HITS_EACH, workspace.project.embeddings
        )
        pooled: dict[Place, list[str]] = {}
        for hits in zip_longest(*(run.to_pylist() for run in runs.values())):
            for name, hit in zip(runs, hits, strict=True):
                if hit:
                    pooled.setdefault(Place(hit["doc_id"], hit["start"], hit["end"]), []).append(
                        name
                    )
        hits_found = [
            {"passage": hit_passage(workspace.corpus, it), "found_by": by}
            for it, by in pooled.items()
        ]
        return {"hits": hits_found, "problem": problem}

    def document(self, doc_id: str, start: int, end: int) -> Passage:
        return passage(self.workspace.get().corpus, doc_id, marks=[(start, end)])


@lru_cache(maxsize=1)
def _lexical_index(workspace: Workspace) -> Index:
    settings = workspace.project.params.index
    if settings.kind == "bm25":
        return workspace.index
    lexical = msgspec.structs.replace(settings, kind="bm25")
    return build_index(workspace.chunks, lexical, workspace.project.embeddings)
