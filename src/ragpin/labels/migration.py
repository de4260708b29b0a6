"""The step from the locked labels to the current corpus, chunks and eval set."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

from ragpin.corpus.settings import ChunkSettings
from ragpin.errors import UserError
from ragpin.labels.anchors import anchors_for
from ragpin.labels.evalset import Label, Query, Row, with_labels
from ragpin.labels.lock import Anchor, Lock, LockedDoc, LockedQuery
from ragpin.labels.outcomes import OUTCOMES, Outcome, Resolution
from ragpin.labels.pasting import unconfirmed
from ragpin.labels.resolve import Resolver
from ragpin.locate.place import Place
from ragpin.text.fold import fold


class Migration:
    """A migration collects decisions, and gives the next lock and rows. It writes nothing."""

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
        """These are the labels of rows that stay out of the eval set until they are anchored."""
        self.by_query = defaultdict[str, list[Resolution]](list)
        for resolution in self.resolutions + self.waiting:
            if resolution.query:
                self.by_query[resolution.query_id].append(resolution)
        self._anchors: dict[tuple[str, Place], Anchor] = {}
        self._locked_doc = cache(resolver.sketches.lock)

    def refuse_unknown_documents(self) -> None:
        """Refuse a new label of a document that the corpus lacks: it is a mistake, not a choice."""
        for resolution in self.undecided:
            label, query = resolution.label, resolution.query
            is_known = resolution.anchor or label.chunk_id or label.doc_id in self.resolver.pages
            if query and not is_known:
                raise UserError(
                    f"{query.source.place}: {resolution.finding.reason} "
                    "Correct the label, or add the document."
                )

    def disagreements(self, other: "Migration") -> list[tuple[Resolution, Resolution]]:
        """Pair the labels that another view of the same queries does not settle in one place."""
        pairs = zip(self._of_labels(), other._of_labels(), strict=True)
        return [(ours, theirs) for ours, theirs in pairs if ours.open or ours.place != theirs.place]

    def defer_to(self, other: "Migration") -> None:
        """Take the findings of a better informed view, where the two disagree."""
        for ours, theirs in self.disagreements(other):
            ours.anchor = ours.anchor or theirs.anchor
            finding = theirs.finding
            ours.finding = finding if theirs.open else replace(finding, outcome="moved")

    def _of_labels(self) -> list[Resolution]:
        """Return the resolutions in the eval set's order, without those of removed labels."""
        return [resolution for resolution in self.resolutions if resolution.query]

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
        """Tell whether the chunker changed, which alone must be recorded before the gate judges."""
        return self.lock.chunker not in (None, self.chunker) or self.is_recut

    @property
    def undecided(self) -> list[Resolution]:
        """Return the eval set's open labels, which stop the pipeline."""
        return [resolution for resolution in self.resolutions if resolution.open]

    @property
    def questions(self) -> list[Resolution]:
        """Return all open labels, with those of unanchored rows."""
        return [resolution for resolution in self.resolutions + self.waiting if resolution.open]

    @property
    def decisions(self) -> list[Resolution]:
        return [resolution for resolution in self.resolutions + self.waiting if resolution.decided]

    @property
    def adopted(self) -> list[Query]:
        """Return the unanchored rows that have no open label left."""
        return [query for query in self.unanchored if self._is_settled(query)]

    def counts(self) -> dict[Outcome, int]:
        counted = Counter(resolution.finding.outcome for resolution in self.resolutions)
        return {outcome: counted[outcome] for outcome in OUTCOMES if counted[outcome]}

    def pending(self) -> str:
        """Say in a few words what there is to record, or return an empty text."""
        parts = [f"{size:,} {name}" for name, size in self.counts().items() if name != "unchanged"]
        if self.has_new_chunker:
            parts.insert(0, "another chunker")
        return ", ".join(parts)

    def unsupported_answers(self) -> dict[str, list[str]]:
        """Return by query the `answer_must_contain` phrases that left the expected documents."""
        gone: dict[str, list[str]] = {}
        for query in self.queries:
            if self._is_settled(query) and self._stays(query):
                for phrase in self._once_mentioned(query):
                    if not self._is_mentioned(query, phrase):
                        gone.setdefault(query.id, []).append(phrase)
        return gone

    def next_lock(self) -> Lock:
        """Return the new lock. An open label keeps its old anchor, and is asked about again."""
        queries = [query for query in self.queries + self.adopted if self._stays(query)]
        resolutions = [resolution for query in queries for resolution in self.by_query[query.id]]
        placed = [(resolution, resolution.place) for resolution in resolutions if resolution.place]
        missing = {
            (resolution.key, place): (resolution.key, self._label(resolution).quote, place)
            for resolution, place in placed
            if (resolution.key, place) not in self._anchors
        }
        anchors = anchors_for(self.resolver, list(missing.values()))
        self._anchors.update(zip(missing, anchors, strict=True))
        lock = Lock(self.chunker, recuts=self.lock.recuts + self.is_recut)
        lock.docs = {place.doc_id: self._locked_doc(place.doc_id) for _, place in placed}
        for query in queries:
            if (locked := self._locked_query(query)).anchors:
                lock.queries[query.id] = locked
        kept = [name for name in self.lock.queries if name in lock.queries]
        order = [*kept, *sorted(lock.queries.keys() - kept)]
        lock.queries = {name: lock.queries[name] for name in order}
        if self.undecided:
            lock.docs = self._docs_while_open(lock.docs)
        return lock

    def _locked_query(self, query: Query) -> LockedQuery:
        anchors = []
        for resolution in self.by_query[query.id]:
            if resolution.place:
                anchors.append(self._anchors[resolution.key, resolution.place])
            elif resolution.open and resolution.anchor:
                anchors.append(resolution.anchor)
        phrases, once = query.must_contain, self._once_mentioned(query)
        mentioned = [text for text in phrases if text in once or self._is_mentioned(query, text)]
        return LockedQuery(query.id, anchors, mentioned)

    def _docs_while_open(self, fresh: dict[str, LockedDoc]) -> dict[str, LockedDoc]:
        """Open labels must be judged next time on what was known when they were locked."""
        old = self.lock.docs
        held = {resolution.label.doc_id for resolution in self.undecided} & old.keys()
        return old | {
            name: doc.knowing(old[name].paragraphs if name in old else b"")
            for name, doc in fresh.items()
            if name not in held
        }

    def next_rows(self, queries: list[Query]) -> dict[int, Row | None]:
        """Return the rows that change, by line number. None deletes the line."""
        rows = {query.source.line: (query, self.next_row(query)) for query in queries}
        return {line: row for line, (query, row) in rows.items() if row is not query.source.fields}

    def next_row(self, query: Query) -> Row | None:
        """Return the query's row with its labels as placed, or None if the query goes."""
        if not self._stays(query):
            return None
        kept = (resolution for resolution in self.by_query[query.id] if not resolution.dropped)
        labels = [self._label(resolution) for resolution in kept]
        return query.source.fields if labels == query.labels else with_labels(query, labels)

    def _is_settled(self, query: Query) -> bool:
        return not any(resolution.open for resolution in self.by_query[query.id])

    def _stays(self, query: Query) -> bool:
        """Tell whether the query stays. It goes when a drop leaves it with no relevant label."""
        resolutions = self.by_query[query.id]
        if query.unanswerable or not any(resolution.dropped for resolution in resolutions):
            return True
        return any(resolution.label.grade and not resolution.dropped for resolution in resolutions)

    def _label(self, resolution: Resolution) -> Label:
        """Return the label as the eval set should now write it."""
        label, place = resolution.label, resolution.place
        if place is None:
            return label
        quote = self.resolver.quote(place)
        if quote and label.quote and fold(quote) == fold(label.quote):
            quote = label.quote
        picked = resolution.decided and len(resolution.finding.places) > 1
        start = place.start if label.start is not None or label.chunk_id or picked else None
        return Label(place.doc_id, label.grade, quote, start, written=unconfirmed(label))

    def _once_mentioned(self, query: Query) -> list[str]:
        locked = self.lock.queries.get(query.id)
        return [phrase for phrase in query.must_contain if locked and phrase in locked.mentioned]

    def _is_mentioned(self, query: Query, phrase: str) -> bool:
        places = (
            resolution.place for resolution in self.by_query[query.id] if resolution.label.grade
        )
        return any(self.resolver.pages[place.doc_id].mentions(phrase) for place in places if place)
