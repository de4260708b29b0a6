"""Scoring a grid of params in one process. Points share whatever their params allow."""

from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

import pyarrow as pa

from ragpin.corpus.chunks import ChunkMap, chunk_corpus
from ragpin.corpus.readers import Corpus
from ragpin.corpus.settings import ChunkSettings, CorpusSettings
from ragpin.errors import UserError
from ragpin.gate.sweep import Sweep, rank
from ragpin.labels.evalset import Query, read_queries
from ragpin.labels.migration import Migration
from ragpin.labels.pages import pages_of
from ragpin.labels.resolve import Resolver
from ragpin.labels.truths import truths_of
from ragpin.measures.diagnosis import query_results
from ragpin.measures.names import Measure
from ragpin.measures.results import QueryResult
from ragpin.measures.scorer import Scorer
from ragpin.measures.truth import Truth
from ragpin.progress import track
from ragpin.project.documents import read_documents
from ragpin.project.layout import Project
from ragpin.project.locks import read_lock
from ragpin.project.params import Params, parse_yaml
from ragpin.report.labels import undecided_message
from ragpin.retrieval.builtin import build_index
from ragpin.retrieval.index import Index
from ragpin.retrieval.settings import IndexSettings, RetrieverSettings
from ragpin.workflows.retrieving import retrieve_with

MOST_POINTS = 1000
# From the costliest to change, which is also the order that points are worked through in.
SECTIONS = ("corpus", "chunk", "index", "retriever", "context")
ALWAYS = ("context.recall", "context.precision", "context.chars", "doc.recall@5")


def sweep(
    project: Project, grid: dict[str, str], measure: str | None, floors: dict[str, float]
) -> Sweep:
    """`grid` has each param's values as YAML, between commas. Writes only to the cache."""
    points = [(point, project.params_with(point)) for point in _points(grid)]
    measures = list(dict.fromkeys([*filter(None, [measure]), *floors, *ALWAYS]))
    for name in measures:
        Measure.parse(name)
    runner = _Runner(project, measures)
    today = runner.score(project.params)
    has_evidence = any(ALWAYS[0] in query.measures for query in today)
    tried: list[tuple[dict[str, Any], list[QueryResult]]] = [({}, today)]
    for point, params in track(points, "Points", len(points)):
        if params != project.params:
            tried.append((point, runner.score(params)))
    return rank(today, tried, measure or ALWAYS[0 if has_evidence else -1], floors)


def _points(grid: dict[str, str]) -> list[dict[str, Any]]:
    for key in grid:
        if key.partition(".")[0] not in SECTIONS or "." not in key:
            raise UserError(
                f"{key} cannot change retrieval. Sweep params of: {', '.join(SECTIONS)}."
            )
    keys = sorted(grid, key=lambda key: SECTIONS.index(key.partition(".")[0]))
    axes = [parse_yaml(f"values: [{grid[key]}]", key)["values"] for key in keys]
    if not 0 < (size := prod(map(len, axes))) <= MOST_POINTS:
        raise UserError(f"The grid has {size:,} points. Give from 1 to {MOST_POINTS:,}.")
    return [dict(zip(keys, point, strict=True)) for point in product(*axes)]


class _Runner:
    """Each step remembers its latest result, which the next point is likely to need."""

    def __init__(self, project: Project, measures: list[str]) -> None:
        self.project = project
        self.measures = measures
        self.labelled = read_queries(project.evalset)
        has_labels = any(query.labels for query in self.labelled)
        self.generated: list[Query] = [] if has_labels else read_queries(project.synthetic)
        self._placed = lru_cache(1)(self._place)
        self._chunked = lru_cache(1)(self._chunk)
        self._indexed = lru_cache(1)(self._index)
        self._retrieved = lru_cache(1)(self._retrieve)

    def score(self, params: Params) -> list[QueryResult]:
        scorer = self._retrieved(params.corpus, params.chunk, params.index, params.retriever)
        return query_results(scorer, self.measures, params.context, explain=False)

    def _place(self, settings: CorpusSettings) -> tuple[Corpus, Migration]:
        corpus, chunker = (
            read_documents(self.project.root / settings.path, settings),
            self.project.params.chunk,
        )
        resolver = Resolver(
            pages_of(corpus), ChunkMap(chunk_corpus(corpus, chunker, self.project.root))
        )
        migration = Migration(resolver, self.labelled, read_lock(self.project), chunker)
        if migration.undecided:
            raise UserError(undecided_message(migration.undecided))
        return corpus, migration

    def _chunk(
        self, source: CorpusSettings, settings: ChunkSettings
    ) -> tuple[pa.Table, list[Truth]]:
        corpus, migration = self._placed(source)
        chunks = chunk_corpus(corpus, settings, self.project.root)
        resolver = Resolver(migration.resolver.pages, ChunkMap(chunks))
        return chunks, truths_of(resolver, self.labelled, migration.resolutions, self.generated)

    def _index(
        self, source: CorpusSettings, chunker: ChunkSettings, settings: IndexSettings
    ) -> Index:
        return build_index(
            self._chunked(source, chunker)[0],
            self.project.located(settings),
            self.project.embeddings,
        )

    def _retrieve(
        self,
        source: CorpusSettings,
        chunker: ChunkSettings,
        index: IndexSettings,
        settings: RetrieverSettings,
    ) -> Scorer:
        chunks, truths = self._chunked(source, chunker)
        queries = {query.id: query.text for query in self.labelled + self.generated}
        corpus = self._placed(source)[0]
        run = retrieve_with(
            self.project,
            settings,
            queries,
            lambda: corpus,
            chunks,
            lambda: self._indexed(source, chunker, index),
        )
        return Scorer(truths, run)
