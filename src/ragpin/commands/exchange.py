"""Labels in and out of a project."""

from dataclasses import dataclass, field
from pathlib import Path

from ragpin.commands.add import append
from ragpin.corpus.squad import is_squad, read_squad
from ragpin.errors import UserError
from ragpin.formats.files import write
from ragpin.formats.jsonl import insert
from ragpin.labels.evalset import LABEL_FIELDS, Query, Row, parse_queries, read_queries
from ragpin.labels.importers import import_rows
from ragpin.labels.migration import Migration
from ragpin.labels.truths import truths_of
from ragpin.labels.unanchored import sort_out
from ragpin.locate.scan import documents_holding
from ragpin.pipeline.lookups import keep_generated
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.pipeline.stages.retrieve import RUN
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.label_lock import read_lock
from ragpin.project.transaction import writing
from ragpin.report import exports
from ragpin.report.labels import undecided_message


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    unanchored: list[Row] = field(default_factory=list)
    not_taken: dict[str, list[str]] = field(default_factory=dict)
    """For each field, these are the known queries for which the file says something else."""


def import_labels(
    runner: Runner, path: Path, queries: Path | None, split: str | None, prefix: str
) -> Imported:
    """Add a file's queries to the eval set and lock them. None that is there is overwritten."""
    project = runner.project
    with writing(project) as transaction:
        transaction.read(project.evalset)
        waiting = transaction.read(project.unanchored)
        set_aside = read_queries(project.unanchored) if waiting else []
        existing = {query.id: query for query in [*project.labelled, *set_aside]}
        records = import_rows(path, runner[SNAPSHOT].pages, queries, split)
        if prefix:
            records = [
                record._replace(fields=record.fields | {"id": f"{prefix}{record.fields['id']}"})
                for record in records
            ]
        incoming = parse_queries(records)
        for query in incoming:
            if query.id in existing and _meaning(query) != _meaning(existing[query.id]):
                raise UserError(
                    f"{query.source.place}: {query.id} is already used at "
                    f"{existing[query.id].source.place}, and differs. Change it, or give --prefix."
                )
        new = [query for query in incoming if query.id not in existing]
        anchored, unanchored = sort_out(
            resolver_of(runner), new, path, all_may_fail=len(new) < len(incoming)
        )
        also = {}
        if unanchored:
            also[project.unanchored] = insert(waiting or b"", list(unanchored.values()), new[0].id)
        append(runner, transaction, [query.source for query in anchored], also)
    known = [(query, existing[query.id]) for query in incoming if query.id in existing]
    return Imported(len(anchored), len(known), list(unanchored.values()), _not_taken(known))


def _not_taken(known: list[tuple[Query, Query]]) -> dict[str, list[str]]:
    differing: dict[str, list[str]] = {}
    for incoming, stored in known:
        for name, value in incoming.source.fields.items():
            compared = name in ("id", "query", *LABEL_FIELDS)  # by `_meaning`
            if not compared and value != stored.source.fields.get(name):
                differing.setdefault(name, []).append(incoming.id)
    return differing


def _meaning(query: Query) -> object:
    """Return what makes two queries the same. The offsets are left out, as locking sets them."""
    labels = [(label.doc_id, label.quote, label.grade) for label in query.labels]
    return query.text, labels, query.unanswerable


def add_documents(runner: Runner, path: Path) -> int:
    """Write the contexts of a SQuAD file that the corpus lacks into its folder."""
    folder = runner.project.corpus
    if not (is_squad(path) and folder.is_dir()):
        raise UserError("--with-documents needs a SQuAD file, and a corpus that is a folder.")
    contexts = {name: paragraph.context for name, paragraph in read_squad(path).items()}
    homes = documents_holding(runner[SNAPSHOT].pages, list(contexts.values()))
    new = {folder / name: text for name, text in contexts.items() if not homes[text]}
    if taken := next(filter(Path.exists, new), None):
        raise UserError(f"{taken} exists, with another text than {path} has for it. Move it away.")
    for target, text in new.items():
        write(target, text)
    return len(new)


def export(runner: Runner, form: str, chunks: bool) -> dict[str, bytes]:
    """Return the files of an export by name. The name is empty where there is only one."""
    queries = runner.project.labelled
    if form == "csv":
        return {"": exports.spreadsheet(queries)}
    if form == "run":
        return {"": exports.run(_hit_ids(runner, chunks))}
    grades = _grades(runner, chunks)
    if form == "qrels":
        return {"": exports.qrels(grades)}
    units = runner[SNAPSHOT].corpus
    if chunks:
        texts = runner[CHUNKS].table["text"].to_pylist()
        units = dict(zip(runner[CHUNKS].ids, texts, strict=True))
    return exports.beir(units, {query.id: query.text for query in queries}, grades)


def _hit_ids(runner: Runner, chunks: bool) -> dict[str, list[str]]:
    """Return the IDs of the documents or chunks that each labelled query found."""
    hits: dict[str, list[str]] = {}
    labelled, chunk_map = {query.id for query in runner.project.labelled}, runner[CHUNKS]
    keep_generated(runner)
    for hit in runner[RUN].to_pylist():
        if hit["query_id"] in labelled:
            if chunks and hit["chunk"] is None:
                raise UserError("The retriever's hits are not ragpin's chunks. Leave out --chunks.")
            name = chunk_map.ids[hit["chunk"]] if chunks else hit["doc_id"]
            hits.setdefault(hit["query_id"], []).append(name)
    return hits


def _grades(runner: Runner, chunks: bool) -> exports.Grades:
    project, resolver = runner.project, resolver_of(runner)
    migration = Migration(resolver, project.labelled, read_lock(project), project.params.chunk)
    if migration.undecided:
        raise UserError(undecided_message(migration.undecided))
    grades: exports.Grades = {}
    for truth in truths_of(resolver, project.labelled, migration.resolutions, []):
        pieces = sorted(truth.evidence, key=lambda piece: piece.grade)  # a chunk keeps its highest
        by_chunk = {
            resolver.chunks.ids[row]: piece.grade for piece in pieces for row in piece.chunks
        }
        if graded := by_chunk if chunks else truth.docs:
            grades[truth.id] = graded
    return grades


def save(files: dict[str, bytes], target: Path) -> None:
    """Write an export to `target`, or into it if there are several files. None is overwritten."""
    if taken := next((target / name for name in files if (target / name).exists()), None):
        raise UserError(f"{taken} exists. Remove it, or choose another name.")
    for name, content in files.items():
        write(target / name, content)
