"""Checking the eval set, and the gate's floors against today's results."""

from collections.abc import Iterator

from ragpin.errors import UserError
from ragpin.gate.comparison import of_kind
from ragpin.labels.lint import Problem, lint_queries
from ragpin.measures.results import means
from ragpin.pipeline.lookups import current_results
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.snapshot import SNAPSHOT


def lint(runner: Runner) -> list[Problem]:
    documents = [doc_id for doc_id, text in runner[SNAPSHOT].corpus.items() if text.strip()]
    max_drop = runner.project.params.gate.max_drop
    return [*lint_queries(runner.project.labelled, documents, max_drop), *_floors(runner)]


def _floors(runner: Runner) -> Iterator[Problem]:
    if not (floors := runner.project.params.gate.floors):
        return
    try:
        today = means(of_kind(current_results(runner), generated=False))
    except UserError as error:
        yield Problem("floor", f"The floors cannot be checked. {error}")
        return
    for measure, floor in floors.items():
        if measure not in today:
            yield Problem("floor", f"{measure} has a floor, but no query defines it.")
        elif today[measure] < floor:
            message = f"The floor of {measure}, {floor:g}, is above today's {today[measure]:.4f}."
            yield Problem("floor", message)
