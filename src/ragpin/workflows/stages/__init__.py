"""The pipeline's stages. Each reads only what dvc.yaml lists for it, and imports late."""

from collections.abc import Callable

from ragpin.project.layout import Project
from ragpin.workflows.stages.answers import answer, judge
from ragpin.workflows.stages.retrieval import chunk, index, labels, retrieve, score, snapshot, synth

STAGES: dict[str, Callable[[Project], None]] = {
    stage.__name__: stage
    for stage in (snapshot, chunk, index, synth, labels, retrieve, score, answer, judge)
}
