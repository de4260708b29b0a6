"""Labels and runs in other tools' formats."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any

from ragpin.corpus.readers import Corpus
from ragpin.formats.jsonl import rewrite
from ragpin.formats.trec import encoded
from ragpin.labels.evalset import Query

Grades = dict[str, dict[str, int]]

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_CSV_COLUMNS = ["id", "query", "doc_id", "quote", "grade", "start", "tags"]
_CSV_COLUMNS += ["reference_answer", "answer_must_contain", "unanswerable"]
_NO_LABEL: list[Any] = [(None, None, None, None)]


def qrels(grades: Grades) -> bytes:
    """Return the grades as TREC qrels."""
    return _trec((query, 0, target, grade) for query, target, grade in _triples(grades))


def run(hits: dict[str, list[str]]) -> bytes:
    """Return a TREC run. Scores fall strictly, so that no tool's rule for ties reorders hits."""
    return _trec(
        (query, "Q0", hit, rank, len(ranking) + 1 - rank, "ragpin")
        for query, ranking in hits.items()
        for rank, hit in enumerate(dict.fromkeys(ranking), 1)
    )


def beir(corpus: Corpus, texts: dict[str, str], grades: Grades) -> dict[str, bytes]:
    """Return the files of a BEIR folder, by name."""
    documents = ({"_id": name, "title": "", "text": text} for name, text in corpus.items())
    queries = ({"_id": name, "text": texts[name]} for name in grades)
    rows = [("query-id", "corpus-id", "score"), *_triples(grades)]
    lines = ("\t".join(map(str, row)) + "\n" for row in rows)
    return {
        "corpus.jsonl": rewrite(b"", added=documents),
        "queries.jsonl": rewrite(b"", added=queries),
        "qrels/test.tsv": "".join(lines).encode(),
    }


def spreadsheet(queries: list[Query]) -> bytes:
    """Return a CSV file with a row for each label."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(_CSV_COLUMNS)
    for query in queries:
        labels = [(label.doc_id, label.quote, label.grade, label.start) for label in query.labels]
        about = _listed(query.tags), query.reference_answer, _listed(query.must_contain)
        for label in labels or _NO_LABEL:
            row = query.id, query.text, *label, *about, "true" if query.unanswerable else None
            writer.writerow(map(_defused, row))
    return text.getvalue().encode("utf-8-sig")


def _triples(grades: Grades) -> list[tuple[str, str, int]]:
    return [(query, *graded) for query, labels in grades.items() for graded in labels.items()]


def _defused(cell: object) -> object:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _listed(texts: list[str]) -> str:
    plain = not any(re.search(r"[,;|\n\[]", text) for text in texts)
    return "; ".join(texts) if plain else json.dumps(texts, ensure_ascii=False)


def _trec(rows: Iterable[tuple[Any, ...]]) -> bytes:
    return "".join(" ".join(encoded(str(cell)) for cell in row) + "\n" for row in rows).encode()
