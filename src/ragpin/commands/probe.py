"""The eval set against the live retriever, whose index may have moved on from the snapshot."""

from datetime import UTC, datetime

import pyarrow as pa

from ragpin.errors import UserError
from ragpin.measures.diagnosis import query_results
from ragpin.measures.scorer import Scorer
from ragpin.measures.settings import ContextSettings
from ragpin.measures.truth import Truth
from ragpin.monitor.days import Day, aggregate
from ragpin.monitor.store import Scored
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages import retrieve
from ragpin.project.ci.edits import marked
from ragpin.project.ci.jobs import Jobs
from ragpin.project.layout import Project
from ragpin.project.monitoring import Watch, update_days
from ragpin.retrieval.hits import Hit
from ragpin.retrieval.runs import run_from
from ragpin.text.redact import redact

MEASURES = ("doc.recall@5", "doc.mrr@10")


def probe(runner: Runner) -> Day:
    """Record today's measures. None of the gate's results is touched."""
    project, today = runner.project, datetime.now(UTC).date()
    truths = [truth for truth in live_truths(runner).values() if truth.docs]
    if not truths:
        raise UserError(f"{project.evalset} has no labelled queries to probe with. Add some.")
    with_docs = {truth.id for truth in truths}
    texts = {query.id: query.text for query in project.labelled if query.id in with_docs}
    run = retrieve.search(runner, texts, live=True)
    scores = _score(truths, run).items()
    rows = [Scored(f"{today} {name}", today, redact(texts[name]), found) for name, found in scores]
    watch, day = Watch.of(project), aggregate(today, rows)
    watch.store(watch.probe).add(rows)
    update_days(watch.probe, [day], partial=False)
    return day


def live_truths(runner: Runner) -> dict[str, Truth]:
    """Return labels by document alone, as offsets mean nothing once the corpus has changed."""
    truths = {}
    for query in runner.project.labelled:
        labels = [] if query.unanswerable else query.labels
        by_grade = sorted(labels, key=lambda label: label.grade)  # a document keeps its highest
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
    """Return a GitHub workflow that probes daily."""
    jobs = Jobs(project, project.git.top() or project.root.resolve(), [])
    return marked(jobs.text("probe"))
