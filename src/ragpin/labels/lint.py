"""Weaknesses of an eval set that would make its numbers mislead."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from ragpin.labels.evalset import Query
from ragpin.text import wording
from ragpin.text.diff import WORD
from ragpin.text.phrases import simplify
from ragpin.text.redact import NAMES, sensitive

DUPLICATE_COSINE = 0.85
COPIED_SHARE = 0.9
FEWEST_COPIED_WORDS = 6
# One document or tag dominates above this share of the queries, where others exist.
DOMINANT_DOCUMENT = 0.3
DOMINANT_TAG = 0.5
FEWEST_TO_DOMINATE = 10
# A change of `max_drop` should be this many queries, so that a few flips cannot make one.
QUERIES_PER_DROP = 10


class Problem(NamedTuple):
    check: str
    message: str


def lint_queries(
    queries: list[Query], doc_ids: Collection[str], max_drop: float
) -> Iterator[Problem]:
    labelled = [query for query in queries if _documents(query)]
    yield from _duplicates(queries)
    yield from _copies(queries)
    for query in queries:
        for kind in dict.fromkeys(kind for kind, *_ in sensitive(query.text)):
            yield Problem("private", f"{_name(query)} seems to hold {NAMES[kind]}. Replace it.")
    yield from _dominance(labelled, len(doc_ids))
    asked = {doc_id for query in labelled for doc_id in _documents(query)}
    if unasked := [doc_id for doc_id in doc_ids if doc_id not in asked]:
        number = wording.count(len(unasked), "document")
        yield Problem("uncovered", f"No query asks about {number}: {wording.some(unasked, 10)}.")
    if max_drop and len(labelled) < (needed := math.ceil(QUERIES_PER_DROP / max_drop - 1e-9)):
        yield Problem(
            "small",
            f"The set is too small for gate.max_drop: {max_drop:.1%} of "
            f"{wording.queries(len(labelled))} is {max_drop * len(labelled):.1f}. "
            f"With {needed:,} it would be {QUERIES_PER_DROP}.",
        )


def _duplicates(queries: list[Query]) -> Iterator[Problem]:
    """Alike questions with different answers are a good test, and are left alone."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    if len(queries) < 2:
        return
    texts = [" ".join(_words(query.text)) or query.text for query in queries]
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), use_idf=False).fit_transform(
        texts
    )
    close = sp_matmul_topn(vectors, vectors.T.tocsr(), 5, threshold=DUPLICATE_COSINE).tocoo()
    reported = set()
    for later, earlier in sorted(zip(close.row.tolist(), close.col.tolist(), strict=True)):
        first, second = queries[earlier], queries[later]
        same_answer = _documents(first) == _documents(second) or _documents(first) & _documents(
            second
        )
        if (
            earlier < later
            and later not in reported
            and (same_answer or texts[earlier] == texts[later])
        ):
            reported.add(later)
            yield Problem("duplicate", f"{_name(second)} is a near-duplicate of {first.id}.")


def _copies(queries: list[Query]) -> Iterator[Problem]:
    for query in queries:
        words = _words(query.text)
        # Users do paste error messages, which manuals set as code.
        prose = (re.sub("`[^`]*`", "", it.quote) for it in query.labels if it.quote)
        shared = (LCSseq.similarity(words, _words(quote)) for quote in prose)
        if len(words) >= FEWEST_COPIED_WORDS and max(shared, default=0) >= COPIED_SHARE * len(
            words
        ):
            yield Problem("copy", f"{_name(query)} copies its evidence. Ask as a user would.")


def _dominance(queries: list[Query], documents: int) -> Iterator[Problem]:
    if len(queries) < FEWEST_TO_DOMINATE:
        return
    by_document = Counter(doc_id for query in queries for doc_id in sorted(_documents(query)))
    by_tag = Counter(tag for query in queries for tag in query.tags)
    for kind, counts, limit in (
        ("document", by_document, max(DOMINANT_DOCUMENT, 1.5 / documents)),
        ("tag", by_tag, max(DOMINANT_TAG, 1.5 / max(len(by_tag), 2))),
    ):
        for name, number in counts.items():
            if (share := number / len(queries)) > limit:
                yield Problem(
                    "dominant", f"The {kind} {name} dominates, with {share:.0%} of the queries."
                )


def _documents(query: Query) -> set[str]:
    return {label.doc_id for label in query.labels if label.grade}


def _words(text: str) -> list[str]:
    return [word for word in WORD.findall(simplify(text)) if word[0].isalnum()]


def _name(query: Query) -> str:
    return f"{query.source.place}: {query.id}"
