"""What the eval set does not cover, and the page that shows quality over time."""

from pathlib import Path
from typing import TYPE_CHECKING

from ragpin.commands.drift import drift
from ragpin.commands.history import history
from ragpin.errors import UserError
from ragpin.formats.files import write
from ragpin.formats.jsonl import write_rows
from ragpin.monitor.days import read_days
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.project.monitoring import Watch

if TYPE_CHECKING:
    from ragpin.monitor.coverage import Coverage

COVERAGE_DAYS = 60


def coverage(runner: Runner, watch: Watch) -> "Coverage | None":
    """Find the traffic that the eval set does not cover, and queue examples for labelling."""
    from ragpin.monitor.coverage import coverage as measure
    from ragpin.retrieval.builtin import build_index, search_index
    from ragpin.retrieval.settings import IndexSettings

    store, project = watch.store(watch.production), runner.project
    traffic = [(day, row.query) for day in store.days()[-COVERAGE_DAYS:] for row in store.of(day)]
    lexical = IndexSettings(language=project.params.index.language)  # free, whatever the retriever

    def search(queries: dict[str, str]) -> object:
        index = build_index(runner[CHUNKS].table, lexical, project.embeddings)
        return search_index(index, runner[CHUNKS].table, queries, 5, project.embeddings)

    if found := measure(traffic, [query.text for query in runner.project.labelled], search):
        rows = (
            {"query": query, "about": cluster.terms}
            for cluster in found.uncovered
            for query in cluster.examples
        )
        write_rows(watch.queue, rows)
    return found


def dashboard(runner: Runner, watch: Watch, target: Path | None) -> Path:
    """Write the page, and return its path.

    It holds production queries, so by default it goes where Git does not look.
    """
    from ragpin.report.dashboard import dashboard as page

    project, target = runner.project, target or watch.private / "dashboard.html"
    if target.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{target} would be overwritten with a page. Name an .html file.")
    files = (path for path in (watch.production, watch.probe) if path.exists())
    series = [drift(path, watch) for path in files if any(day.measures for day in read_days(path))]
    commits = history(project, "HEAD", 50) if project.git.commit("HEAD") else []
    write(target, page(series, coverage(runner, watch), commits, project.params.gate.measures))
    return target
