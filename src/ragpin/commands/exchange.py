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
from ragpin.locate.names import Finder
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
    """For each field, the known queries for which the file says something else."""


def import_labels(
    runner: Runner, path: Path, queries: Path | None, split: str | None, prefix: str
) -> Imported:
    """Appends and locks. A query that is there already is never overwritten."""
    project = runner.project
    with writing(project) as transaction:
        transaction.read(project.evalset)
        waiting = transaction.read(project.unanchored)
        existing = {
            it.id: it
            for it in [
                *runner.project.labelled,
                *(read_queries(project.unanchored) if waiting else []),
            ]
        }
        records = import_rows(path, runner[SNAPSHOT].pages, queries, split)
        if prefix:
            records = [
                it._replace(fields=it.fields | {"id": f"{prefix}{it.fields['id']}"})
                for it in records
            ]
        incoming = parse_queries(records)
        for query in incoming:
            if query.id in existing and not _same(query, existing[query.id]):
                raise UserError(
                    f"{query.source.place}: {query.id} is already used at "
                    f"{existing[query.id].source.place}, and differs. Change it, or give --prefix."
                )
        new = [query for query in incoming if query.id not in existing]
        anchored, unanchored = sort_out(
            resolver_of(runner), new, path, all_may_fail=len(new) < len(incoming)
        )
        set_aside = (
            {project.unanchored: insert(waiting or b"", list(unanchored.values()), new[0].id)}
            if unanchored
            else {}
        )
        append(runner, transaction, [query.source for query in anchored], set_aside)
    known = [(query, existing[query.id]) for query in incoming if query.id in existing]
    return Imported(len(anchored), len(known), list(unanchored.values()), _not_taken(known))


def _not_taken(known: list[tuple[Query, Query]]) -> dict[str, list[str]]:
    differing: dict[str, list[str]] = {}
    for incoming, stored in known:
        for name, value in incoming.source.fields.items():
            compared = name in ("id", "query", *LABEL_FIELDS)  # by `_same`
            if not compared and value != stored.source.fields.get(name):
                differing.setdefault(name, []).append(incoming.id)
    return differing


def _same(one: Query, other: Query) -> bool:
    """Whatever locking did to the offsets."""

    def meaning(query: Query) -> object:
        return (
            query.text,
            [(it.doc_id, it.quote, it.grade) for it in query.labels],
            query.unanswerable,
        )

    return meaning(one) == meaning(other)


def add_documents(runner: Runner, path: Path) -> int:
    """Write the contexts of a SQuAD file that the corpus lacks into its folder."""
    folder = runner.project.corpus
    if not (is_squad(path) and folder.is_dir()):
        raise UserError("--with-documents needs a SQuAD file, and a corpus that is a folder.")
    paragraphs = read_squad(path)
    homes = Finder(runner[SNAPSHOT].pages).by_text([it.context for it in paragraphs.values()])
    new = {folder / name: it.context for name, it in paragraphs.items() if not homes[it.context]}
    for target in (target for target in new if target.exists()):
        raise UserError(f"{target} exists, with another text than {path} has for it. Move it away.")
    for target, text in new.items():
        write(target, text)
    return len(new)


def export(runner: Runner, form: str, chunks: bool) -> dict[str, bytes]:
    """Files by name; the name is empty where there is only one."""
    if form == "csv":
        return {"": exports.spreadsheet(runner.project.labelled)}
    project, resolver = runner.project, resolver_of(runner)
    texts = {query.id: query.text for query in runner.project.labelled}
    if form == "run":
        hits: dict[str, list[str]] = {}
        keep_generated(runner)
        for hit in (hit for hit in runner[RUN].to_pylist() if hit["query_id"] in texts):
            if chunks and hit["chunk"] is None:
                raise UserError("The retriever's hits are not ragpin's chunks. Leave out --chunks.")
            hits.setdefault(hit["query_id"], []).append(
                resolver.chunks.ids[hit["chunk"]] if chunks else hit["doc_id"]
            )
        return {"": exports.run(hits)}
    migration = Migration(
        resolver, runner.project.labelled, read_lock(project), project.params.chunk
    )
    if migration.undecided:
        raise UserError(undecided_message(migration.undecided))
    grades: exports.Grades = {}
    for truth in truths_of(resolver, runner.project.labelled, migration.resolutions, []):
        by_grade = sorted(truth.evidence, key=lambda passage: passage.grade)
        by_chunk = {resolver.chunks.ids[row]: it.grade for it in by_grade for row in it.chunks}
        grades |= {truth.id: items} if (items := by_chunk if chunks else truth.docs) else {}
    if form == "qrels":
        return {"": exports.qrels(grades)}
    units = (
        dict(zip(resolver.chunks.ids, runner[CHUNKS].table["text"].to_pylist(), strict=True))
        if chunks
        else runner[SNAPSHOT].corpus
    )
    return exports.beir(units, texts, grades)


def save(files: dict[str, bytes], target: Path) -> None:
    for path in (target / name for name in files if (target / name).exists()):
        raise UserError(f"{path} exists. Remove it, or choose another name.")
    for name, content in files.items():
        write(target / name, content)
