"""Queries that are generated from the snapshot."""

from pathlib import Path

from ragpin.formats.files import write
from ragpin.formats.jsonl import Row, rewrite
from ragpin.formats.records import Record
from ragpin.labels.evalset import Query, content_digest, parse_queries
from ragpin.pipeline.files import load_rows, save_rows
from ragpin.pipeline.sources import withheld
from ragpin.pipeline.stage import File, Fingerprint, Inputs, Output, Outputs
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.paid_rows import stored_rows
from ragpin.synth.withheld import without
from ragpin.text import wording

ROWS = "evals/synthetic.jsonl"


def _save(paths: list[Path], queries: list[Query], fingerprint: Fingerprint) -> None:
    save_rows(paths[0], fingerprint, (query.source.fields for query in queries))


def _load(paths: list[Path]) -> tuple[list[Query], Fingerprint]:
    rows, header = load_rows(paths[0], dict)
    return as_queries(rows), header["inputs"]


def as_queries(rows: list[Row]) -> list[Query]:
    return parse_queries(Record("A generated query", line, row) for line, row in enumerate(rows, 1))


GENERATED: Output[list[Query]] = Output(
    [File("data/build/generated.jsonl")],
    _save,
    _load,
    describe=lambda queries: {"generated queries": content_digest(queries)},
    notes=lambda queries: [f"{wording.queries(len(queries))} generated"],
)
PAID_QUERIES: Output[list[Row]] = Output(
    [File(ROWS, "in Git and reused")],
    lambda paths, rows, _: write(paths[0], rewrite(b"", added=rows)),
)


def run(inputs: Inputs) -> Outputs:
    project, corpus, rows = inputs.project, inputs[SNAPSHOT].corpus, []
    if (settings := project.params.synth).kind == "offline":
        from ragpin.synth import offline

        rows = offline.generate(corpus, settings)
    elif settings.kind == "llm":
        from ragpin.synth import questions

        rows = questions.generate(
            corpus, settings, project.client("synth"), stored_rows(project, ROWS, dict)
        )
    rows = without(rows, withheld(project))
    return {GENERATED: as_queries(rows), PAID_QUERIES: rows}
