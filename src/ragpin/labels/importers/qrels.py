"""TREC qrels and BEIR folders, whose query texts are in a file of their own."""

import re
from collections.abc import Iterable
from pathlib import Path

from ragpin.errors import UserError, choices
from ragpin.formats.columns import Columns, known_names
from ragpin.formats.records import Record, as_id
from ragpin.formats.tables import SUFFIXES, kind_of, read_lines, read_rows
from ragpin.formats.trec import encoded, read_qrels
from ragpin.labels.importers.account import tell_left_out
from ragpin.labels.importers.cells import as_text, is_blank
from ragpin.labels.importers.merging import highest_grades
from ragpin.locate.names import Finder
from ragpin.progress import log
from ragpin.text import wording
from ragpin.text.wording import count, some

_TOPIC = re.compile(r"<num>\D*?(\w*\d+).*?<title>\s*(?:Topic:)?([^<]+)", re.DOTALL)
_COLUMNS = {"id": ("query_id", "qid", "_id", "id"), "query": ("text", "query", "question", "title")}


def is_qrels(path: Path) -> bool:
    named = "qrel" in f"{path.parent.name}/{path.name}".lower() and kind_of(path) == ".tsv"
    return path.is_dir() or named or kind_of(path) not in SUFFIXES


def rows(path: Path, queries: Path | None, split: str | None, finder: Finder) -> list[Record]:
    """Return a record for each query that the qrels label, with its text from `queries`."""
    path = _qrels_in(path, split) if path.is_dir() else path
    labels = read_qrels(path).to_pylist()
    log.info("Read %s: %s", path, count(len(labels), "label"))
    doc_ids = finder.by_names(dict.fromkeys(label["doc_id"] for label in labels))
    graded: dict[str, list[tuple[str, int]]] = {}
    for label in labels:
        if label["grade"] >= 0:  # trec_eval takes a negative grade for unjudged
            docs = graded.setdefault(label["query_id"], [])
            docs.append((doc_ids[label["doc_id"]], label["grade"]))
    if unjudged := len(labels) - sum(map(len, graded.values())):
        tell_left_out(f"{count(unjudged, 'label')} with a negative grade, which means unjudged")

    queries = queries or _queries_near(path)
    texts = _one_text_each(_texts(queries, graded), queries)
    names = {encoded(name): name for name in texts} | {name: name for name in texts}
    if unknown := [query_id for query_id in graded if query_id not in names]:
        raise UserError(f"{queries} lacks queries that {path} labels: {some(unknown)}. Check both.")
    log.info("Read %s: %s", queries, wording.queries(len(texts)))
    labelled = {names[name] for name in graded}
    if unlabelled := [name for name in texts if name not in labelled]:
        tell_left_out(f"{wording.queries(len(unlabelled))} with no label: {some(unlabelled)}")

    records = []
    for line, (name, docs) in enumerate(graded.items(), 1):
        place, query_id = f"{path}, query {name}", names[name]
        row = {"id": query_id, "query": texts[query_id]}
        records.append(Record(place, line, row | {"expected_doc_ids": highest_grades(docs, place)}))
    return records


def _qrels_in(folder: Path, split: str | None) -> Path:
    files = {file.name.partition(".")[0]: file for file in folder.glob("qrels/*.tsv*")}
    files = files or {file.name: file for file in folder.glob("*qrels*") if file.is_file()}
    if not files:
        raise UserError(f"{folder} has no qrels. Name the file of labels itself.")
    if len(files) == 1 and not split:
        return next(iter(files.values()))
    if (name := split or "test") not in files:
        raise UserError(f"{folder} has no split {name!r}; give --split.{choices(name, files)}")
    if others := sorted(files.keys() - {name}):
        log.info("Did not read the splits %s. Choose one with --split.", ", ".join(others))
    return files[name]


def _queries_near(qrels: Path) -> Path:
    here = qrels.parent
    for folder in [here, here.parent] if here.name == "qrels" else [here]:
        found = [*folder.glob("queries*"), *folder.glob("topics*")]
        if len(found) == 1:
            return found[0]
    raise UserError(
        f"{qrels} has no query texts. Name their file: ragpin import {qrels} --queries FILE"
    )


def _one_text_each(queries: list[tuple[str, str]], path: Path) -> dict[str, str]:
    texts: dict[str, str] = {}
    for name, text in queries:
        if texts.setdefault(name, text) != text:
            raise UserError(f"{path} has two texts for query {name}. Remove one.")
    return texts


def _texts(path: Path, labelled: Iterable[str]) -> list[tuple[str, str]]:
    if kind_of(path) in SUFFIXES and kind_of(path) != ".tsv":
        return _from_columns(path)
    lines = list(read_lines(path))
    if topics := _TOPIC.findall("".join(lines)):  # topic 051 is query 51
        names = {name.lstrip("0"): name for name in labelled}
        return [
            (names.get(name.lstrip("0"), name), " ".join(text.split())) for name, text in topics
        ]
    if kind_of(path) == ".tsv" and any(map(_is_header, lines[:30])):
        return _from_columns(path)
    texts = []
    for number, line in enumerate(lines, 1):
        cells = line.strip().split("\t") if "\t" in line else line.split(None, 1)
        cells = [cell for cell in cells if cell.strip()]
        if len(cells) > 2:
            raise UserError(
                f"{path}:{number}: there are more than two columns. "
                "Give a .tsv file whose header names query_id and query."
            )
        if len(cells) == 2:
            texts.append((cells[0].strip(), " ".join(cells[1].split())))
    return texts


def _is_header(line: str) -> bool:
    names = (cell.strip('"\n') for cell in line.split("\t"))
    return Columns(names, _COLUMNS).found.keys() == _COLUMNS.keys()


def _from_columns(path: Path) -> list[tuple[str, str]]:
    records = list(read_rows(path, known_names(_COLUMNS)))
    columns = Columns.of(records, _COLUMNS)
    if columns.found.keys() != _COLUMNS.keys():
        raise UserError(f"{path} lacks the queries' IDs or texts. Name them query_id and query.")
    if columns.others:
        tell_left_out(f"these columns of {path}: {', '.join(columns.others)}")
    texts = []
    for place, _, row in records:
        fields = columns.fields(row)
        cell = fields.get("query")
        text = "" if is_blank(cell) else as_text(cell, place, "the query")
        texts.append((as_id(fields.get("id"), place, columns.found["id"]), text))
    return texts
