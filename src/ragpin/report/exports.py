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


def qrels(grades: Grades) -> bytes:
    rows = (
        (query, 0, item, grade) for query, items in grades.items() for item, grade in items.items()
    )
    return _trec(rows)


def run(hits: dict[str, list[str]]) -> bytes:
    """Scores fall strictly with the rank, so that no tool's rule for ties can reorder them."""
    return _trec(
        (query, "Q0", item, rank, len(items) + 1 - rank, "ragpin")
        for query, items in hits.items()
        for rank, item in enumerate(dict.fromkeys(items), 1)
    )


def beir(corpus: Corpus, texts: dict[str, str], grades: Grades) -> dict[str, bytes]:
    labels = [
        (query, item, grade) for query, items in grades.items() for item, grade in items.items()
    ]
    lines = (
        "\t".join(map(str, row)) + "\n" for row in [("query-id", "corpus-id", "score"), *labels]
    )
    return {
        "corpus.jsonl": rewrite(
            b"", added=({"_id": name, "title": "", "text": it} for name, it in corpus.items())
        ),
        "queries.jsonl": rewrite(
            b"", added=({"_id": name, "text": texts[name]} for name in grades)
        ),
        "qrels/test.tsv": "".join(lines).encode(),
    }


def spreadsheet(queries: list[Query]) -> bytes:
    """A row per label. A cell that would be run as a formula gets an apostrophe before it."""
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow(_CSV_COLUMNS)
    for query in queries:
        labels: list[Any] = [(it.doc_id, it.quote, it.grade, it.start) for it in query.labels]
        about = _listed(query.tags), query.reference_answer, _listed(query.must_contain)
        for label in labels or [(None, None, None, None)]:
            row = query.id, query.text, *label, *about, "true" if query.unanswerable else None
            writer.writerow(
                [f"'{it}" if isinstance(it, str) and _FORMULA.match(it) else it for it in row]
            )
    return text.getvalue().encode("utf-8-sig")


def _listed(items: list[str]) -> str:
    plain = not any(re.search(r"[,;|\n\[]", item) for item in items)
    return "; ".join(items) if plain else json.dumps(items, ensure_ascii=False)


def _trec(rows: Iterable[tuple[Any, ...]]) -> bytes:
    return "".join(" ".join(encoded(str(cell)) for cell in row) + "\n" for row in rows).encode()
