"""The measures of retrieval, for each query."""

from pathlib import Path
from typing import TYPE_CHECKING

from ragpin.formats.files import write
from ragpin.measures.results import Results
from ragpin.pipeline.files import results_output
from ragpin.pipeline.stage import File, Fingerprint, Inputs, Output, Outputs
from ragpin.pipeline.stages.labels import LABELS
from ragpin.pipeline.stages.retrieve import RUN
from ragpin.progress import log
from ragpin.text import wording

if TYPE_CHECKING:
    from ragpin.measures.curves import Curve
    from ragpin.measures.scorer import Scorer

_PLOTS = {
    "recall_by_k": {"x": "k", "y": "recall", "title": "Recall by k"},
    "context_recall_by_size": {"x": "chars", "y": "recall", "title": "Context recall by size"},
}


def _save_curves(paths: list[Path], curves: list["Curve"], _: Fingerprint) -> None:
    for path, axes, curve in zip(paths, _PLOTS.values(), curves, strict=True):
        write(path, "".join(f"{x},{y}\n" for x, y in [(axes["x"], axes["y"]), *curve]))


RETRIEVAL_RESULTS = results_output("retrieval")
CURVES: Output[list["Curve"]] = Output(
    [File(f"metrics/plots/{name}.csv", "as a plot", axes) for name, axes in _PLOTS.items()],
    _save_curves,
)


def run(inputs: Inputs) -> Outputs:
    from ragpin.measures.curves import context_recall_by_size, recall_by_k
    from ragpin.measures.diagnosis import query_results
    from ragpin.project.requirements import library_versions

    params, placed, scorer = inputs.project.params, inputs[LABELS], scorer_of(inputs)
    queries = query_results(scorer, sorted(params.measures), params.context)
    results = Results(
        {}, library_versions(), scorer.absent, placed.pending, placed.outdated, queries=queries
    )
    return {
        RETRIEVAL_RESULTS: results,
        CURVES: [recall_by_k(scorer), context_recall_by_size(scorer)],
    }


def scorer_of(inputs: Inputs) -> "Scorer":
    from ragpin.measures.scorer import Scorer

    truths, run = inputs[LABELS].truths, inputs[RUN]
    if inputs.project.params.retriever.kind == "run":
        asked = set(run["query_id"].unique().to_pylist())
        # The author of a run file may know nothing of generated queries.
        if not any(truth.generated and truth.id in asked for truth in truths):
            truths = [truth for truth in truths if not truth.generated]
        if missing := [truth.id for truth in truths if truth.docs and truth.id not in asked]:
            lacking = wording.queries(len(missing))
            log.warning("The run lacks %s, which score 0: %s", lacking, wording.some(missing))
    return Scorer(truths, run)
