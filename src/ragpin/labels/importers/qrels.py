"""TREC qrels and BEIR folders, whose query texts are in a file of their own."""

import re
from pathlib import Path

from ragpin.errors import UserError, choices
from ragpin.labels.importers.finder import Finder
from ragpin.measures.trec import read_qrels
from ragpin.text.records import Record, as_id, field_name
from ragpin.text.tables import SUFFIXES, kind_of, read_lines, read_rows
from ragpin.text.wording import some

_TOPIC = re.compile(r"<num>\D*?(\w*\d+).*?<title>\s*(?:Topic:)?([^<]+)", re.DOTALL)
_ID_FIELDS, _TEXT_FIELDS = ("_id", "id", "query_id", "qid"), ("text", "query", "question", "title")


def is_qrels(path: Path) -> bool:
    named = "qrel" in f"{path.parent.name}/{path.name}".lower() and kind_of(path) == ".tsv"
    return path.is_dir() or named or kind_of(path) not in SUFFIXES


def rows(path: Path, queries: Path | None, split: str | None, finder: Finder) -> list[Record]:
    path = _qrels_in(path, split) if path.is_dir() else path
    graded: dict[str, dict[str, int]] = {}
    for label in read_qrels(path).to_pylist():
        if label["grade"] >= 0:  # trec_eval takes a negative grade for unjudged
            docs = graded.setdefault(label["query_id"], {})
            doc_id = finder.by_name(label["doc_id"])
            docs[doc_id] = max(label["grade"], docs.get(doc_id, 0))
    queries = queries or _queries_near(path)
    texts = _texts(queries)
    if unknown := [query_id for query_id in graded if query_id not in texts]:
        raise UserError(f"{queries} lacks queries that {path} labels: {some(unknown)}. Check both.")
    return [
        Record(
            f"{path}, query {name}",
            at,
            {"id": name, "query": texts[name], "expected_doc_ids": docs},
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


def _texts(path: Path) -> dict[str, str]:
    if kind_of(path) in SUFFIXES and kind_of(path) != ".tsv":
        texts = {}
        for place, _, row in read_rows(path, [*_ID_FIELDS, *_TEXT_FIELDS]):
            fields = {field_name(name): value for name, value in row.items()}
            name, text = (
                next((fields[it] for it in known if it in fields), None)
                for known in (_ID_FIELDS, _TEXT_FIELDS)
            )
            texts[as_id(name, place, "the query's ID")] = str(text or "")
        return texts
    lines = list(read_lines(path))
    pairs = _TOPIC.findall("".join(lines)) or [
        it for line in lines if len(it := line.split(None, 1)) == 2
    ]
    return {name: " ".join(text.split()) for name, text in pairs}
