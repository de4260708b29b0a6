"""The eval set against the live retriever, whose index may have moved on from the snapshot."""

from datetime import UTC, datetime

import msgspec
import pyarrow as pa

from ragpin.errors import UserError
from ragpin.measures.diagnosis import query_results
from ragpin.measures.scorer import Scorer
from ragpin.measures.settings import ContextSettings
from ragpin.measures.truth import Truth
from ragpin.monitor.days import Day, aggregate
from ragpin.monitor.store import Scored
from ragpin.project import ci
from ragpin.project.layout import Project
from ragpin.project.scaffold import REQUIREMENTS
from ragpin.project.watch import Watch, update_days
from ragpin.retrieval.hits import Hit, LivePlacer
from ragpin.retrieval.runs import run_from
from ragpin.retrieval.settings import RetrieverSettings
from ragpin.text.redact import redact
from ragpin.workflows.retrieving import retrieve_with
from ragpin.workflows.workspace import Workspace

MEASURES = ("doc.recall@5", "doc.mrr@10")


def probe(workspace: Workspace, settings: RetrieverSettings) -> Day:
    """Records today, and touches none of the gate's results."""
    project, today = workspace.project, datetime.now(UTC).date()
    truths = [truth for truth in live_truths(workspace).values() if truth.docs]
    if not truths:
        raise UserError(f"{project.evalset} has no labelled queries to probe with. Add some.")
    texts = {truth.id: workspace.queries[truth.id].text for truth in truths}
    run = retrieve_with(
        project,
        settings,
        texts,
        lambda: workspace.corpus,
        workspace.chunks,
        lambda: workspace.index,
        LivePlacer,
    )
    rows = [
        Scored(name, today, redact(texts[name]), it) for name, it in _score(truths, run).items()
    ]
    watch, day = Watch.of(project), aggregate(today, rows)
    watch.store(watch.probe).add(
        msgspec.structs.replace(row, key=f"{today} {row.key}") for row in rows
    )
    update_days(watch.probe, [day], partial=False)
    return day


def live_truths(workspace: Workspace) -> dict[str, Truth]:
    """By document alone: offsets mean nothing in another version of the corpus."""
    truths = {}
    for query in workspace.labelled:
        by_grade = sorted(query.labels * (not query.unanswerable), key=lambda label: label.grade)
        truths[query.id] = Truth(
            query.id,
            "",
            {label.doc_id: label.grade for label in by_grade},
            must_contain=query.must_contain,
            reference=query.reference_answer,
            unanswerable=query.unanswerable,
        )
    return truths


def live_measures(truths: list[Truth], hits: dict[str, list[Hit]]) -> dict[str, dict[str, float]]:
    return _score(truths, run_from(hits)) if truths else {}


def _score(truths: list[Truth], run: pa.Table) -> dict[str, dict[str, float]]:
    results = query_results(Scorer(truths, run), MEASURES, ContextSettings(), explain=False)
    return {result.id: result.measures for result in results}


def schedule(project: Project) -> str:
    root = project.root.resolve()
    folder = root.relative_to(project.git.top() or root).as_posix()
    return ci.job("probe", folder, f"pip install --requirement {REQUIREMENTS}")
