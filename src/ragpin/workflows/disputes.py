"""Unjudged hits that pushed a query's evidence down. They may be better answers."""

from typing import NamedTuple

from ragpin.errors import UserError
from ragpin.labels.evalset import Query
from ragpin.measures.results import Place, Results
from ragpin.project.results import read_results
from ragpin.workflows.gating import base_commit, stored_at
from ragpin.workflows.workspace import Workspace


class Dispute(NamedTuple):
    query: Query
    expected: list[Place]
    hit: Place
    rank: int
    loss: float
    """Summed over the gated measures: the most that this query could give back."""


def disputes(workspace: Workspace, revision: str | None) -> list[Dispute]:
    """Those that could change the verdict most come first."""
    project = workspace.project
    commit = base_commit(project, revision or project.params.gate.base)
    base, current = (
        stored_at(project, commit, project.results["retrieval"], Results),
        read_results(project),
    )
    # Each decision makes the results stale in their labels, which does not move any hit.
    if current.inputs["corpus"] != workspace.checksum:
        raise UserError("The corpus has changed since the hits were found. Run: dvc repro")
    before, found = {it.id: it for it in base.queries} if base else {}, []
    for now in current.queries:
        then, query = before.get(now.id), workspace.queries.get(now.id)
        if now.generated or not (then and query) or then.identity != now.identity:
            continue
        gated = [
            it for it in project.params.gate.measures if it in then.measures and it in now.measures
        ]
        if not (loss := sum(max(then.measures[it] - now.measures[it], 0) for it in gated)):
            continue
        labelled = [
            place for label in query.labels if (place := workspace.resolver.locate(label).place)
        ]
        expected = [Place(it.doc_id, it.start, it.end) for it in now.expected]
        last = max((it.rank or len(now.hits) for it in now.expected), default=0)
        for rank, hit in enumerate(now.hits[:last], 1):
            if not any(_touches(hit, place) for place in labelled):
                found.append(Dispute(query, expected, hit, rank, round(loss, 3)))
    return sorted(found, key=lambda it: (-it.loss / it.rank, it.query.id))


def _touches(hit: Place, label: Place) -> bool:
    apart = (
        hit.span and label.span and (hit.span[1] <= label.span[0] or label.span[1] <= hit.span[0])
    )
    return hit.doc_id == label.doc_id and not apart
