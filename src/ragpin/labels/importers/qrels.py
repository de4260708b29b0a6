"""TREC qrels and BEIR folders, whose query texts are in a file of their own."""

import re
from collections.abc import Iterable
from pathlib import Path

from ragpin.errors import UserError, choices
from ragpin.labels.importers.finder import Finder
from ragpin.measures.trec import encoded, read_qrels
from ragpin.text.records import Record, as_id, columns_of, field_name, first_of
from ragpin.text.tables import SUFFIXES, kind_of, read_lines, read_rows
from ragpin.text.wording import some

_TOPIC = re.compile(r"<num>\D*?(\w*\d+).*?<title>\s*(?:Topic:)?([^<]+)", re.DOTALL)
_ID_FIELDS = ("query_id", "qid", "_id", "id")
_TEXT_FIELDS = ("text", "query", "question", "title")


def is_qrels(path: Path) -> bool:
    named = "qrel" in f"{path.parent.name}/{path.name}".lower() and kind_of(path) == ".tsv"
    return path.is_dir() or named or kind_of(path) not in SUFFIXES


def rows(path: Path, queries: Path | None, split: str | None, finder: Finder) -> list[Record]:
    path = _qrels_in(path, split) if path.is_dir() else path
    graded: dict[str, dict[str, int]] = {}
    labels = read_qrels(path).to_pylist()
    doc_ids = finder.by_names(dict.fromkeys(label["doc_id"] for label in labels))
    for label in labels:
        if label["grade"] >= 0:  # trec_eval takes a negative grade for unjudged
            docs, doc_id = graded.setdefault(label["query_id"], {}), doc_ids[label["doc_id"]]
            docs[doc_id] = max(label["grade"], docs.get(doc_id, 0))
    queries = queries or _queries_near(path)
    texts = _texts(queries, graded)
    names = {encoded(name): name for name in texts} | {name: name for name in texts}
    if unknown := [query_id for query_id in graded if query_id not in names]:
        raise UserError(f"{queries} lacks queries that {path} labels: {some(unknown)}. Check both.")
    return [
        Record(
            f"{path}, query {name}",
            at,
            {"id": names[name], "query": texts[names[name]], "expected_doc_ids": docs},
        )
        for at, (name, docs) in enumerate(graded.items(), 1)
    ]


def _qrels_in(folder: Path, split: str | None) -> Path:
    files = {it.name.partition(".")[0]: it for it in folder.glob("qrels/*.tsv*")}
    files = files or {it.name: it for it in folder.glob("*qrels*") if it.is_file()}
    if not files:
        raise UserError(f"{folder} has no qrels. Name the file of labels itself.")
    if len(files) == 1 and not split:
        return next(iter(files.values()))
    if (name := split or "test") not in files:
        raise UserError(f"{folder} has no split {name!r}; give --split.{choices(name, files)}")
    return files[name]


def _queries_near(qrels: Path) -> Path:
    for folder in (qrels.parent, *[qrels.parent.parent] * (qrels.parent.name == "qrels")):
        if len(found := [*folder.glob("queries*"), *folder.glob("topics*")]) == 1:
            return found[0]
    raise UserError(
        f"{qrels} has no query texts. Name their file: ragpin import {qrels} --queries FILE"
    )


def _texts(path: Path, labelled: Iterable[str]) -> dict[str, str]:
    if kind_of(path) in SUFFIXES and kind_of(path) != ".tsv":
        return _from_columns(path)
    lines = list(read_lines(path))
    if topics := _TOPIC.findall("".join(lines)):  # topic 051 is query 51
        names = {name.lstrip("0"): name for name in labelled}
        return {names.get(name.lstrip("0"), name): " ".join(it.split()) for name, it in topics}
    if kind_of(path) == ".tsv" and any(map(_is_header, lines[:30])):
        return _from_columns(path)
    texts = {}
    for number, line in enumerate(lines, 1):
        cells = line.strip().split("\t") if "\t" in line else line.split(None, 1)
        if len(cells := [it for it in cells if it.strip()]) > 2:
            raise UserError(
                f"{path}:{number}: there are more than two columns. "
                "Give a .tsv file whose header names query_id and query."
            )
        if len(cells) == 2:
            texts[cells[0].strip()] = " ".join(cells[1].split())
    return texts


def _is_header(line: str) -> bool:
    names = {field_name(cell.strip('"\n')) for cell in line.split("\t")}
    return bool(first_of(_ID_FIELDS, names) and first_of(_TEXT_FIELDS, names))


def _from_columns(path: Path) -> dict[str, str]:
    records = list(read_rows(path, [*_ID_FIELDS, *_TEXT_FIELDS]))
    name, text = (first_of(known, columns_of(records)) for known in (_ID_FIELDS, _TEXT_FIELDS))
    if not (name and text):
        raise UserError(f"{path} lacks the queries' IDs or texts. Name them query_id and query.")
    texts = {}
    for place, _, row in records:
        fields = {field_name(column): value for column, value in row.items()}
        texts[as_id(fields.get(name), place, name)] = str(fields.get(text) or "")
    return texts
