"""The step from the locked labels to the current corpus, chunks and eval set."""

from collections import Counter, defaultdict

import msgspec

from ragpin.corpus.settings import ChunkSettings
from ragpin.labels.evalset import Label, Query, Row, with_labels
from ragpin.labels.lock import Anchor, Lock, LockedQuery
from ragpin.labels.outcomes import OUTCOMES, Outcome, Resolution
from ragpin.labels.resolve import Resolver
from ragpin.measures.results import Place


class Migration:
    def __init__(
        self, resolver: Resolver, queries: list[Query], lock: Lock, chunker: ChunkSettings
    ) -> None:
        self.resolver = resolver
        self.queries = queries
        self.lock = lock
        self.chunker = chunker
        self.resolutions = resolver.resolve(queries, lock)

    @property
    def undecided(self) -> list[Resolution]:
        return [it for it in self.resolutions if not it.finding.automatic]

    def counts(self) -> dict[Outcome, int]:
        counted = Counter(it.finding.outcome for it in self.resolutions)
        return {outcome: counted[outcome] for outcome in OUTCOMES if counted[outcome]}

    def pending(self) -> str:
        """What there is to record, in a few words; empty when there is nothing."""
        parts = [f"{n:,} {name}" for name, n in self.counts().items() if name != "unchanged"]
        if self.lock.chunker not in (None, self.chunker):
            parts.insert(0, "another chunker")
        return ", ".join(parts)

    def next_lock(self) -> Lock:
        anchors = defaultdict[str, list[Anchor]](list)
        for it in self.resolutions:
            if place := it.finding.place:
                anchors[it.query_id].append(self._anchor(it, place))
        return Lock(self.chunker, {name: LockedQuery(name, kept) for name, kept in anchors.items()})

    def next_rows(self) -> dict[int, Row | None]:
        """The eval-set lines that change, by number."""
        labels = defaultdict[str, list[Label]](list)
        for it in self.resolutions:
            if place := it.finding.place:
                labels[it.query_id].append(self._label(it.label, place))
        return {
            query.source.line: with_labels(query, labels[query.id])
            for query in self.queries
            if labels[query.id] != query.labels
        }

    def _label(self, label: Label, place: Place) -> Label:
        if label.chunk_id:
            return Label(place.doc_id, label.grade, self.resolver.quote(place), place.start)
        return msgspec.structs.replace(label, start=None if label.start is None else place.start)

    def _anchor(self, resolution: Resolution, place: Place) -> Anchor:
        if place.span is None:
            return Anchor(resolution.key, place.doc_id)
        page = self.resolver.pages[place.doc_id]
        return Anchor(
            resolution.key,
            place.doc_id,
            self._label(resolution.label, place).quote,
            place.span,
            page.hash,
            page.surroundings(place.span),
            chunk_ids=self.resolver.chunk_ids(place),
        )
