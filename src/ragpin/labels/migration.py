"""The step from the locked labels to the current corpus, chunks and eval set."""

from collections import Counter, defaultdict
from functools import cache

import msgspec

from ragpin.corpus.settings import ChunkSettings
from ragpin.errors import UserError
from ragpin.labels.anchors import anchors_for
from ragpin.labels.evalset import Label, Query, Row, with_labels
from ragpin.labels.lock import Anchor, Lock, LockedDoc, LockedQuery
from ragpin.labels.outcomes import OUTCOMES, Outcome, Resolution
from ragpin.labels.resolve import Resolver
from ragpin.locate.place import Place
from ragpin.text.fold import fold


class Migration:
    """Decisions are collected here. What it would write is asked for, and written elsewhere."""

    def __init__(
        self,
        resolver: Resolver,
        queries: list[Query],
        lock: Lock,
        chunker: ChunkSettings,
        unanchored: list[Query] | None = None,
    ) -> None:
        self.resolver = resolver
        self.queries = queries
        self.lock = lock
        self.chunker = chunker.identity
        self.unanchored = unanchored or []
        self.resolutions = resolver.resolve(queries, lock)
        self.waiting = resolver.resolve(self.unanchored, Lock())
        """The labels of rows that are not in the eval set until they are anchored."""
        self._by_query = defaultdict[str, list[Resolution]](list)
        for it in self.resolutions + self.waiting:
            if it.query:
                self._by_query[it.query_id].append(it)
        self._anchors: dict[tuple[str, Place], Anchor] = {}
        self._locked_doc = cache(resolver.sketches.lock)

    def refuse_unknown_documents(self) -> None:
        """A new label of a document that the corpus lacks is a mistake, and no matter of choice."""
        for resolution in self.undecided:
            label, query = resolution.label, resolution.query
            is_known = resolution.anchor or label.chunk_id or label.doc_id in self.resolver.pages
            if query and not is_known:
                raise UserError(
                    f"{query.source.place}: {resolution.finding.reason} "
                    "Correct the label, or add the document."
                )

    def reopen(self, stricter: "Migration") -> None:
        """Leave to a person what is open in another view of the same labels."""
        doubts = {(doubt.query_id, doubt.key): doubt for doubt in stricter.undecided}
        for resolution in self.resolutions:
            if doubt := doubts.get((resolution.query_id, resolution.key)):
                resolution.finding = doubt.finding

    def proposed_row(self, query: Query) -> Row | None:
        """Return the query's row with the best candidate for each open label, if each has one."""
        labels = []
        for resolution in self._by_query[query.id]:
            if not resolution.open:
                labels.append(resolution.label)
            elif place := resolution.finding.place:
                labels.append(self._proposed_label(resolution.label, place))
            else:
                return None
        return with_labels(query, labels)

    def _proposed_label(self, label: Label, place: Place) -> Label:
        quote, written = self.resolver.quote(place), dict(label.written)
        written.pop("confirmed", None)
        if place.doc_id == label.doc_id and fold(quote or "") == fold(label.quote or ""):
            written["confirmed"] = self.resolver.confirmation(place)
        repeats = quote and len(self.resolver.pages[place.doc_id].find(quote)) > 1
        start = place.start if repeats or label.start is not None else None
        return Label(place.doc_id, label.grade, quote, start, written=written)

    @property
    def is_recut(self) -> bool:
        """Tell whether a team's own chunker now cuts an unchanged document in another way."""
        if self.chunker.kind != "python" or self.lock.chunker != self.chunker:
            return False
        return any(
            resolution.finding.outcome == "rechunked"
            and (anchor := resolution.anchor)
            and self.resolver.pages[anchor.doc_id].hash == anchor.doc_hash
            for resolution in self.resolutions
        )

    @property
    def has_new_chunker(self) -> bool:
        """This alone must be recorded before the gate judges. All else it places by itself."""
        return self.lock.chunker not in (None, self.chunker) or self.is_recut

    @property
    def undecided(self) -> list[Resolution]:
        """What stops the pipeline."""
        return [it for it in self.resolutions if it.open]

    @property
    def questions(self) -> list[Resolution]:
        return [it for it in self.resolutions + self.waiting if it.open]

    @property
    def decisions(self) -> list[Resolution]:
        return [it for it in self.resolutions + self.waiting if it.decided]

    @property
    def adopted(self) -> list[Query]:
        """The unanchored rows that have no question left."""
        return [it for it in self.unanchored if not any(x.open for x in self._by_query[it.id])]

    def counts(self) -> dict[Outcome, int]:
        counted = Counter(it.finding.outcome for it in self.resolutions)
        return {outcome: counted[outcome] for outcome in OUTCOMES if counted[outcome]}

    def pending(self) -> str:
        """What there is to record, in a few words; empty when there is nothing."""
        parts = [f"{n:,} {name}" for name, n in self.counts().items() if name != "unchanged"]
        if self.has_new_chunker:
            parts.insert(0, "another chunker")
        return ", ".join(parts)

    def unsupported_answers(self) -> dict[str, list[str]]:
        """Phrases of `answer_must_contain` that have left the expected documents, by query."""
        gone = {
            query.id: [
                phrase
                for phrase in self._once_mentioned(query)
                if not self._is_mentioned(query, phrase)
            ]
            for query in self.queries
            if not any(it.open for it in self._by_query[query.id]) and self._stays(query)
        }
        return {query_id: phrases for query_id, phrases in gone.items() if phrases}

    def next_lock(self) -> Lock:
        """A label that is still open keeps its old anchor, so that it is asked about again."""
        queries = [query for query in self.queries + self.adopted if self._stays(query)]
        placed = [(it, it.place) for q in queries for it in self._by_query[q.id] if it.place]
        fresh = [(it, place) for it, place in placed if (it.key, place) not in self._anchors]
        wanted = [(it.key, self._label(it).quote, place) for it, place in fresh]
        for (it, place), anchor in zip(fresh, anchors_for(self.resolver, wanted), strict=True):
            self._anchors[it.key, place] = anchor
        lock = Lock(self.chunker, recuts=self.lock.recuts + self.is_recut)
        lock.docs = {place.doc_id: self._locked_doc(place.doc_id) for _, place in placed}
        for query in queries:
            anchors = []
            for it in self._by_query[query.id]:
                if it.place:
                    anchors.append(self._anchors[it.key, it.place])
                elif it.open and it.anchor:
                    anchors.append(it.anchor)
            if anchors:
                once = self._once_mentioned(query)
                mentioned = [
                    it for it in query.must_contain if it in once or self._is_mentioned(query, it)
                ]
                lock.queries[query.id] = LockedQuery(query.id, anchors, mentioned)
        kept = [name for name in self.lock.queries if name in lock.queries]
        order = [*kept, *sorted(lock.queries.keys() - kept)]
        lock.queries = {name: lock.queries[name] for name in order}
        if self.undecided:
            lock.docs = self._docs_while_open(lock.docs)
        return lock

    def _docs_while_open(self, fresh: dict[str, LockedDoc]) -> dict[str, LockedDoc]:
        """Open labels must be judged next time on what was known when they were locked."""
        old = self.lock.docs
        held = {it.label.doc_id for it in self.undecided} & old.keys()
        return old | {
            name: doc.knowing(old[name].paragraphs if name in old else b"")
            for name, doc in fresh.items()
            if name not in held
        }

    def next_rows(self, queries: list[Query]) -> dict[int, Row | None]:
        """Those of the queries' lines that change, by number."""
        rows = {query.source.line: (query, self.next_row(query)) for query in queries}
        return {line: row for line, (query, row) in rows.items() if row is not query.source.fields}

    def next_row(self, query: Query) -> Row | None:
        if not self._stays(query):
            return None
        labels = [self._label(it) for it in self._by_query[query.id] if not it.dropped]
        return query.source.fields if labels == query.labels else with_labels(query, labels)

    def _stays(self, query: Query) -> bool:
        """A query goes with its last relevant label."""
        labels = self._by_query[query.id]
        lost_one = any(it.dropped and (it.label.grade or not query.unanswerable) for it in labels)
        return not lost_one or any(it.label.grade and not it.dropped for it in labels)

    def _label(self, resolution: Resolution) -> Label:
        label, place = resolution.label, resolution.place
        if place is None:
            return label
        quote = self.resolver.quote(place)
        if quote and label.quote and fold(quote) == fold(label.quote):
            quote = label.quote
        picked = resolution.decided and len(resolution.finding.places) > 1
        start = place.start if label.start is not None or label.chunk_id or picked else None
        return msgspec.structs.replace(
            label, doc_id=place.doc_id, quote=quote, start=start, chunk_id=None
        )

    def _once_mentioned(self, query: Query) -> list[str]:
        locked = self.lock.queries.get(query.id)
        return [phrase for phrase in query.must_contain if locked and phrase in locked.mentioned]

    def _is_mentioned(self, query: Query, phrase: str) -> bool:
        places = (it.place for it in self._by_query[query.id] if it.label.grade)
        return any(self.resolver.pages[place.doc_id].mentions(phrase) for place in places if place)
