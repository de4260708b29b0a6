"""Scoring a run against the truth."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragpin.measures.arrays import Floats, Ints
from ragpin.measures.context import Coverage, Spans
from ragpin.measures.labelled_hits import LabelledHits
from ragpin.measures.names import Measure
from ragpin.measures.settings import ContextSettings
from ragpin.measures.truth import Truth


class Scorer:
    """A scorer computes any measure of one run, which has each query's hits in rank order.

    Queries are numbered by their position in `truths`, and hits of other queries are left out. In
    the arrays, -1 stands for a null of the run.
    """

    def __init__(self, truths: Sequence[Truth], run: pa.Table) -> None:
        self.truths = truths
        ids = pa.array([truth.id for truth in truths], pa.string())
        asked, docs = (run[name].combine_chunks() for name in ("query_id", "doc_id"))
        query = _ints(pc.index_in(asked.dictionary, ids))[_ints(asked.indices)]
        order = np.argsort(query, kind="stable")[np.count_nonzero(query < 0) :]
        self.doc_ids: list[str] = docs.dictionary.to_pylist()
        self._doc_numbers = {doc_id: number for number, doc_id in enumerate(self.doc_ids)}
        columns = docs.indices, run["start"], run["end"]
        self.hits = Spans(query[order], *(_ints(column)[order] for column in columns))
        self._hit_chunks = _ints(run["chunk"])[order]

        self.absent: dict[str, str] = {}
        """The hits cannot be scored on these families of measures, each for the reason given."""
        if (self.hits.start < 0).any():
            self.absent = dict.fromkeys(("chunk", "context"), "hits are only document IDs")
        elif (self._hit_chunks < 0).any():
            self.absent = {"chunk": "hits come from another chunker"}

    def values(self, measure: Measure, context: ContextSettings) -> Floats:
        """Return a value for each query, which is NaN where the measure is not defined."""
        if measure.family in self.absent:
            return np.full(len(self.truths), np.nan)
        if measure.family == "context":
            values = self.coverage.measure(measure.name, context)
            return np.where(self.coverage.wanted > 0, values, np.nan)
        if measure.family == "chunk":
            values = self.chunks.measure(measure.name, measure.k)
            return np.where(self._has_evidence, values, np.nan)
        return np.where(self._has_labels, self.docs.measure(measure.name, measure.k), np.nan)

    def doc_number(self, doc_id: str) -> int:
        """Return a document's number in the arrays. One that no hit names gets a new number."""
        return self._doc_numbers.setdefault(doc_id, len(self._doc_numbers))

    @cached_property
    def docs(self) -> LabelledHits:
        labels = (
            (query, self.doc_number(doc_id), grade)
            for query, truth in enumerate(self.truths)
            for doc_id, grade in truth.docs.items()
        )
        hits = self.hits.query, self.hits.doc
        return LabelledHits.match(len(self.truths), *hits, *_columns(labels, 3))

    @cached_property
    def chunks(self) -> LabelledHits:
        labels = (
            (query, chunk, passage.grade)
            for query, truth in enumerate(self.truths)
            for passage in truth.evidence
            for chunk in passage.chunks
        )
        hits = self.hits.query, self._hit_chunks
        return LabelledHits.match(len(self.truths), *hits, *_columns(labels, 3))

    @cached_property
    def coverage(self) -> Coverage:
        pieces = (
            (query, self.doc_number(passage.doc_id), passage.start, passage.end)
            for query, truth in enumerate(self.truths)
            for passage in truth.evidence
            if passage.grade > 0
        )
        return Coverage(len(self.truths), self.hits, Spans(*_columns(pieces, 4)))

    @cached_property
    def _has_labels(self) -> list[bool]:
        return [bool(truth.docs) for truth in self.truths]

    @cached_property
    def _has_evidence(self) -> list[bool]:
        # Where a document is relevant, passages of grade 0 alone do not say which chunks are.
        return [
            any(passage.grade > 0 or not any(truth.docs.values()) for passage in truth.evidence)
            for truth in self.truths
        ]


def _ints(column: pa.Array | pa.ChunkedArray) -> Ints:
    return column.fill_null(-1).to_numpy().astype(np.int64)


def _columns(rows: Iterable[tuple[int, ...]], width: int) -> Ints:
    return np.array(list(rows), np.int64).reshape(-1, width).T
