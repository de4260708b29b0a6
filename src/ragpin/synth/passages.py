"""Sampling passages from the snapshot, never from chunks, so that no chunker is favoured."""

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from ragpin.corpus.readers import Corpus
from ragpin.progress import track
from ragpin.text.digest import digest
from ragpin.text.fold import Span, fold
from ragpin.text.sentences import paragraphs, sentences

SHORTEST = 20
LONGEST = 1000
# A long paragraph is cut after about one sentence in this many, chosen by content, so that an
# edit moves only the cuts beside it.
SENTENCES_PER_PASSAGE = 4


class Passage(NamedTuple):
    hash: int
    doc_id: str
    start: int
    end: int


def by_hash(corpus: Corpus, seed: int) -> Iterator[Passage]:
    """Yield passages from the lowest content hash up, so a new document displaces few of the first.

    A passage that stands twice is left out, as no retriever could tell which copy is meant.
    """
    found: dict[int, Passage | None] = {}
    for doc_id, text in track(corpus.items(), "Sampling documents", len(corpus)):
        for start, end in _spans(text):
            key = xxh3_64_intdigest("".join(text[start:end].split()).encode(), seed)
            found[key] = None if key in found else Passage(key, doc_id, start, end)
    heap = list(found)
    heapq.heapify(heap)
    while heap:
        if passage := found[heapq.heappop(heap)]:
            yield passage


def query_row(query: str, doc_id: str, quote: str, start: int, generator: str) -> dict[str, Any]:
    """Return a generated query as a row of an eval set."""
    return {
        "id": f"syn-{digest([query, fold(quote)])[:12]}",
        "query": query,
        "evidence": [{"doc_id": doc_id, "quote": quote, "start": start}],
        "generator": generator,
    }


def _spans(text: str) -> Iterator[Span]:
    for start, end in paragraphs(text):
        if end - start > LONGEST:
            yield from _pieces(text, start, end)
        elif end - start >= SHORTEST:
            yield start, end


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    opened = None
    for first, last in sentences(text, start, end):
        opened = first if opened is None else opened
        cut_here = xxh3_64_intdigest(fold(text[first:last]).encode()) % SENTENCES_PER_PASSAGE == 0
        if cut_here or last == end or last - opened > LONGEST:
            for offset in range(opened, last - SHORTEST, 2 * LONGEST):  # a sentence may be endless
                yield offset, min(offset + 2 * LONGEST, last)
            opened = None
