"""The stage table. A stage depends only on what its kind reads, so the table follows the params."""

from ragpin.pipeline import sources
from ragpin.pipeline.sources import section
from ragpin.pipeline.stage import File, Stage
from ragpin.pipeline.stages import (
    answer,
    chunk,
    code,
    index,
    judge,
    labels,
    retrieve,
    score,
    snapshot,
    synth,
)
from ragpin.pipeline.stages.answer import CASES
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.pipeline.stages.index import INDEX
from ragpin.pipeline.stages.judge import ANSWER_RESULTS, JUDGEMENTS
from ragpin.pipeline.stages.labels import LABELS, QUERIES
from ragpin.pipeline.stages.retrieve import RUN
from ragpin.pipeline.stages.score import CURVES, RETRIEVAL_RESULTS
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.pipeline.stages.synth import GENERATED
from ragpin.project.layout import Project

RESULTS = {"retrieval": RETRIEVAL_RESULTS, "answers": ANSWER_RESULTS}


def stages(project: Project) -> dict[str, Stage]:
    """Return the stages by name, each after those that it needs."""
    params = project.params
    own = code.outputs_for(params)
    searched = INDEX if params.retriever.kind == "builtin" else SNAPSHOT
    # Rows that are free to make again stay out of Git.
    paid_queries = [synth.PAID_QUERIES] if params.synth.kind == "llm" else []
    paid_answers = [] if params.answer.kind in ("none", "extractive") else [answer.PAID_ANSWERS]
    judgements = [] if params.judge.kind == "none" else [JUDGEMENTS]
    table = [
        Stage(
            "code",
            code.run,
            sources=[],
            inputs=[],
            outputs=[output for outputs in own.values() for output in outputs],
            always_runs=True,
        ),
        Stage(
            "snapshot",
            snapshot.run,
            sources=[sources.RAGPIN, sources.CORPUS],
            inputs=[],
            outputs=[SNAPSHOT],
        ),
        Stage(
            "chunk",
            chunk.run,
            sources=[sources.RAGPIN, section("chunk")],
            inputs=[SNAPSHOT, *own["chunk"]],
            outputs=[CHUNKS],
        ),
        Stage(
            "index",
            index.run,
            sources=[sources.RAGPIN, section("index"), *sources.embedding_model(project)],
            inputs=[CHUNKS],
            outputs=[INDEX],
        ),
        Stage(
            "synth",
            synth.run,
            sources=[sources.RAGPIN, section("synth"), sources.REVIEWED_QUERIES],
            inputs=[SNAPSHOT],
            outputs=[*paid_queries, GENERATED],
        ),
        Stage(
            "labels",
            labels.run,
            sources=[sources.RAGPIN, sources.LABELS],
            inputs=[GENERATED, SNAPSHOT, CHUNKS],
            outputs=[QUERIES, LABELS],
        ),
        Stage(
            "retrieve",
            retrieve.run,
            sources=[sources.RAGPIN, section("retriever"), *sources.run_file(params)],
            inputs=[CHUNKS, searched, QUERIES, *own["retriever"]],
            outputs=[RUN],
            always_runs=params.retriever.is_live,
        ),
        Stage(
            "score",
            score.run,
            sources=[sources.RAGPIN, section("context"), sources.MEASURES],
            inputs=[LABELS, RUN],
            outputs=[RETRIEVAL_RESULTS, CURVES],
        ),
        Stage(
            "answer",
            answer.run,
            sources=[
                sources.RAGPIN,
                section("answer"),
                section("context"),
                *sources.prompt(params),
            ],
            inputs=[SNAPSHOT, QUERIES, RUN, *own["answer"]],
            outputs=[*paid_answers, CASES],
            always_runs=params.answer.is_live,
        ),
        Stage(
            "judge",
            judge.run,
            sources=[sources.RAGPIN, section("judge"), sources.JUDGE_IDENTITY],
            inputs=[CASES, LABELS],
            outputs=[*judgements, ANSWER_RESULTS],
        ),
    ]
    return {stage.name: stage for stage in table}


def needed(table: dict[str, Stage]) -> list[Stage]:
    """Return the stages whose outputs go into Git, or are read by another stage."""
    read = {output for stage in table.values() for output in stage.inputs}
    return [
        stage
        for stage in table.values()
        if not read.isdisjoint(stage.outputs) or files_in_git([stage])
    ]


def files_in_git(table: list[Stage]) -> list[File]:
    files = (file for stage in table for output in stage.outputs for file in output.files)
    return [file for file in files if file.kept != "in DVC"]
