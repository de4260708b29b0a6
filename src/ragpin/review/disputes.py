"""Unjudged hits that pushed a query's evidence down. They may be better answers."""

from typing import NamedTuple

from ragpin.commands.base import base_of
from ragpin.errors import UserError
from ragpin.labels.evalset import Query
from ragpin.labels.migration import Migration
from ragpin.locate.place import Place
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.pipeline.stages.score import RETRIEVAL_RESULTS
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.label_lock import read_lock


class Dispute(NamedTuple):
    query: Query
    expected: list[Place]
    """This is the relevant evidence as the eval set has it now. A decision may replace it."""
    hit: Place
    rank: int
    loss: float
    """The query lost this much, summed over the gated measures, and can regain no more."""


def disputes(runner: Runner, revision: str | None) -> list[Dispute]:
    """Return the disputed hits against a revision, those that matter most to the gate first."""
    project = runner.project
    current = runner.load(RETRIEVAL_RESULTS).value
    with base_of(runner, revision) as found_base:
        base = found_base.results("retrieval")
    # Each decision makes the results stale in their labels, which does not move any hit.
    if current.inputs["corpus"] != runner[SNAPSHOT].checksum:
        raise UserError("The corpus has changed since the hits were found. Run: dvc repro")
    before = {result.id: result for result in base.queries} if base else {}
    queries, fallen = {query.id: query for query in project.labelled}, []
    for now in current.queries:
        then, query = before.get(now.id), queries.get(now.id)
        if now.generated or not (then and query) or then.identity != now.identity:
            continue
        in_both = then.measures.keys() & now.measures.keys()
        gated = [name for name in project.params.gate.measures if name in in_both]
        if loss := sum(max(then.measures[name] - now.measures[name], 0) for name in gated):
            fallen.append((query, now, round(loss, 3)))
    labelled, lock = [query for query, _, _ in fallen], read_lock(project)
    resolutions = Migration(resolver_of(runner), labelled, lock, project.params.chunk).by_query
    disputed = []
    for query, now, loss in fallen:
        placed = [(found.label, found.place) for found in resolutions[query.id] if found.place]
        expected = [place for label, place in placed if label.grade]
        # A label without a place cannot be shown, and must not be replaced unseen.
        if not expected or len(placed) < len(query.labels):
            continue
        last = max((piece.rank or len(now.hits) for piece in now.expected), default=0)
        for rank, hit in enumerate(now.hits[:last], 1):
            if not any(_touches(hit, place) for _, place in placed):
                disputed.append(Dispute(query, expected, hit, rank, loss))
    return sorted(disputed, key=lambda dispute: (-dispute.loss / dispute.rank, dispute.query.id))


def _touches(hit: Place, label: Place) -> bool:
    if hit.span and label.span and (hit.span[1] <= label.span[0] or label.span[1] <= hit.span[0]):
        return False
    return hit.doc_id == label.doc_id
