"""Weaknesses of an eval set that would make its numbers mislead."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from ragpin.labels.evalset import Query
from ragpin.text import wording
from ragpin.text.redact import NAMES, sensitive
from ragpin.text.words import words

DUPLICATE_COSINE = 0.85
MOST_NEIGHBOURS = 5
BLOCK_ROWS = 128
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
    """Yield the problems of an eval set, given the corpus's documents and the gate's limit."""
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
    """Report near-duplicates. Similar questions with different answers are a good test."""
    texts = [" ".join(words(query.text)) or query.text for query in queries]
    for later, neighbours in _earlier_neighbours(texts):
        second = queries[later]
        for earlier in neighbours:
            first = queries[earlier]
            docs = _documents(first)
            same_answer = docs == _documents(second) or docs & _documents(second)
            if same_answer or texts[earlier] == texts[later]:
                yield Problem("duplicate", f"{_name(second)} is a near-duplicate of {first.id}.")
                break


def _earlier_neighbours(texts: list[str]) -> Iterator[tuple[int, list[int]]]:
    """Yield each text's position, with those of the few earlier texts that are closest to it.

    Nearly all pairs share a trigram, so the cosines are computed for one block of rows at a time.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    if len(texts) < 2:
        return
    trigrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), use_idf=False)
    vectors = trigrams.fit_transform(texts)
    for start in range(0, len(texts), BLOCK_ROWS):
        end = start + BLOCK_ROWS
        for row, cosines in enumerate((vectors[:end] @ vectors[start:end].T).toarray().T, start):
            close = np.flatnonzero(cosines[:row] > DUPLICATE_COSINE)
            yield row, sorted(close[np.argsort(-cosines[close], kind="stable")[:MOST_NEIGHBOURS]])


def _copies(queries: list[Query]) -> Iterator[Problem]:
    for query in queries:
        asked = words(query.text)
        # Users do paste error messages, which manuals set as code.
        prose = (re.sub("`[^`]*`", "", label.quote) for label in query.labels if label.quote)
        shared = max((LCSseq.similarity(asked, words(quote)) for quote in prose), default=0)
        if len(asked) >= FEWEST_COPIED_WORDS and shared >= COPIED_SHARE * len(asked):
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


def _name(query: Query) -> str:
    return f"{query.source.place}: {query.id}"
