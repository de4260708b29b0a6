"""The table of chunks, and their IDs."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate

import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from ragpin.corpus import splitters
from ragpin.corpus.readers import Corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.progress import track
from ragpin.text.fold import Span

SCHEMA = pa.schema(
    [
        ("chunk_id", pa.string()),
        ("doc_id", pa.string()),
        ("start", pa.int64()),
        ("end", pa.int64()),
        ("text", pa.large_string()),
    ]
)


def chunk_corpus(corpus: Corpus, settings: ChunkSettings) -> pa.Table:
    """Cut a corpus with one of the built-in splitters."""
    split = getattr(splitters, settings.kind)
    spans = {name: split(text, settings.size, settings.overlap) for name, text in corpus.items()}
    return chunk_table(corpus, spans)


def chunk_table(corpus: Corpus, spans: Mapping[str, Iterable[Span]]) -> pa.Table:
    """Return the chunks at these spans, in order of document and offset.

    An ID comes from the document, the content and the ordinal among identical chunks there, so an
    edit elsewhere in the document leaves it alone.
    """
    ids, doc_ids, starts, ends, texts = [], [], [], [], []
    for doc_id, text in track(corpus.items(), "Chunking documents", len(corpus)):
        seen: dict[bytes, int] = {}
        for start, end in spans[doc_id]:
            content = text[start:end].encode()
            seen[content] = ordinal = seen.get(content, -1) + 1
            ids.append(f"{doc_id}#{xxh3_64_hexdigest(content, ordinal)}")
            doc_ids.append(doc_id)
            starts.append(start)
            ends.append(end)
            texts.append(content)
    return pa.table([ids, doc_ids, starts, ends, texts], schema=SCHEMA)


class ChunkMap:
    """A chunk map looks up the rows of a chunk table by ID or by place."""

    def __init__(self, chunks: pa.Table) -> None:
        self.table = chunks
        self._reach: dict[str, tuple[int, list[int]]] = {}

    @cached_property
    def ids(self) -> list[str]:
        return self.table["chunk_id"].to_pylist()

    @cached_property
    def doc_ids(self) -> list[str]:
        return self.table["doc_id"].to_pylist()

    @cached_property
    def starts(self) -> list[int]:
        return self.table["start"].to_pylist()

    @cached_property
    def ends(self) -> list[int]:
        return self.table["end"].to_pylist()

    @cached_property
    def row_by_id(self) -> dict[str, int]:
        return {chunk_id: row for row, chunk_id in enumerate(self.ids)}

    def place(self, row: int) -> tuple[str, int, int]:
        return self.doc_ids[row], self.starts[row], self.ends[row]

    def overlapping(self, doc_id: str, start: int, end: int) -> list[int]:
        """Return the rows of the chunks that share a character with this span."""
        # A chunk may end before an earlier one does, so the search is in the furthest end so far.
        if doc_id not in self._reach:
            first, last = bisect_left(self.doc_ids, doc_id), bisect_right(self.doc_ids, doc_id)
            self._reach[doc_id] = first, list(accumulate(self.ends[first:last], max))
        first, reach = self._reach[doc_id]
        rows = range(
            first + bisect_right(reach, start),
            bisect_left(self.starts, end, first, first + len(reach)),
        )
        return [row for row in rows if self.ends[row] > start]

    def relevant(self, doc_id: str, start: int, end: int) -> list[int]:
        """Return the rows of the chunks that count as holding this span.

        A chunk counts if the two share at least half of the shorter one. The chunk that shares the
        most always counts.
        """
        shared = {
            row: min(end, self.ends[row]) - max(start, self.starts[row])
            for row in self.overlapping(doc_id, start, end)
        }
        best = max(shared, key=shared.__getitem__, default=None)
        return [
            row
            for row, size in shared.items()
            if row == best or 2 * size >= min(end - start, self.ends[row] - self.starts[row])
        ]
