"""The queries to ask, and their labels as places in the snapshot."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ragpin.errors import UserError
from ragpin.labels.evalset import check_together
from ragpin.measures.truth import Truth
from ragpin.pipeline.files import load_rows, save_rows
from ragpin.pipeline.stage import File, Fingerprint, Inputs, Output, Outputs
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.pipeline.stages.snapshot import SNAPSHOT, Snapshot
from ragpin.pipeline.stages.synth import GENERATED
from ragpin.project.label_lock import read_lock
from ragpin.text.digest import digest

if TYPE_CHECKING:
    from ragpin.corpus.chunks import ChunkMap
    from ragpin.labels.resolve import Resolver


class Asked(NamedTuple):
    id: str
    text: str
    wants_answer: bool


class Placed(NamedTuple):
    truths: list[Truth]
    pending: str
    """The change of chunker that a migration has yet to record."""
    outdated: list[str]
    """The queries whose `answer_must_contain` has left their documents."""
    recuts: int = 0
    warnings: tuple[str, ...] = ()


def _load_queries(paths: list[Path]) -> tuple[list[Asked], Fingerprint]:
    rows, header = load_rows(paths[0], Asked)
    return rows, header["inputs"]


def _save_labels(paths: list[Path], placed: Placed, fingerprint: Fingerprint) -> None:
    save_rows(
        paths[0], fingerprint, placed.truths, pending=placed.pending, outdated=placed.outdated
    )


def _load_labels(paths: list[Path]) -> tuple[Placed, Fingerprint]:
    truths, header = load_rows(paths[0], Truth)
    return Placed(truths, header["pending"], header["outdated"]), header["inputs"]


# It is known by its content, so that a new grade or quote does not rerun the retriever.
QUERIES: Output[list[Asked]] = Output(
    [File("data/build/queries.jsonl")],
    lambda paths, queries, fingerprint: save_rows(paths[0], fingerprint, queries),
    _load_queries,
    describe=lambda queries: {"queries": digest({query.id: query.text for query in queries})},
    known_by_content=True,
)
LABELS: Output[Placed] = Output(
    [File("data/build/labels.jsonl")],
    _save_labels,
    _load_labels,
    describe=lambda placed: {"recuts": placed.recuts} if placed.recuts else {},
    notes=lambda placed: placed.warnings,
)


def run(inputs: Inputs) -> Outputs:
    from ragpin.labels.migration import Migration
    from ragpin.labels.truths import truths_of
    from ragpin.report.labels import answer_warnings, undecided_message

    project, generated, resolver = inputs.project, inputs[GENERATED], resolver_of(inputs)
    check_together(labelled := project.labelled, generated, project.evalset)
    migration = Migration(
        resolver, labelled, project.travelled_lock or read_lock(project), project.params.chunk
    )
    migration.refuse_unknown_documents()
    if migration.undecided:
        raise UserError(undecided_message(migration.undecided))
    warnings, pending = answer_warnings(migration), ""
    if migration.has_new_chunker:
        pending = migration.pending()
        warnings.insert(0, f"A migration is pending ({pending}). To keep it: ragpin migrate")
    queries = [Asked(query.id, query.text, True) for query in labelled]
    # Keyword queries that come with no reference answer are not worth answering.
    queries += [Asked(query.id, query.text, bool(query.reference_answer)) for query in generated]
    truths = truths_of(resolver, labelled, migration.resolutions, generated)
    outdated = sorted(migration.unsupported_answers())
    return {
        QUERIES: sorted(queries),
        LABELS: Placed(truths, pending, outdated, migration.lock.recuts, tuple(warnings)),
    }


def resolver_of(inputs: Inputs) -> "Resolver":
    """Return what places labels in the snapshot and its chunks."""
    return _resolver(inputs[SNAPSHOT], inputs[CHUNKS])


@lru_cache(maxsize=1)  # the review page asks at every request
def _resolver(snapshot: Snapshot, chunks: "ChunkMap") -> "Resolver":
    from ragpin.labels.resolve import Resolver

    return Resolver(snapshot.pages, chunks)
