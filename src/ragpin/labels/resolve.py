"""Placing every label: a pure function of snapshot, chunks, eval set and lock."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ragpin.corpus.chunks import ChunkMap
from ragpin.errors import UserError, suggestion
from ragpin.labels.evalset import Label, Query
from ragpin.labels.lock import Anchor, Lock
from ragpin.labels.outcomes import Finding, Resolution
from ragpin.labels.pages import Page
from ragpin.measures.results import Place
from ragpin.text.digest import digest
from ragpin.text.fold import fold
from ragpin.text.sentences import trim

MOST_CANDIDATES = 9


@dataclass
class Resolver:
    pages: dict[str, Page]
    chunks: ChunkMap

    def resolve(self, queries: list[Query], lock: Lock) -> list[Resolution]:
        resolutions = [found for query in queries for found in self._pair(query, lock)]
        for gone in sorted(lock.queries.keys() - {query.id for query in queries}):
            resolutions += _removed(gone, None, lock.queries[gone].anchors)
        return resolutions

    def locate(self, label: Label) -> Finding:
        """Where a label that is not locked points."""
        if label.chunk_id:
            if (row := self.chunks.row_by_id.get(label.chunk_id)) is None:
                return Finding("lost", reason=f"{label.chunk_id!r} is not a current chunk ID.")
            doc_id, start, end = self.chunks.place(row)
            return Finding("new", [Place(doc_id, *trim(self.pages[doc_id].text, start, end))])
        if label.doc_id not in self.pages:
            hint = suggestion(label.doc_id, self.pages)
            return Finding("lost", reason=f"the corpus has no document {label.doc_id!r}.{hint}")
        if label.quote is None:
            return Finding("new", [Place(label.doc_id)])
        spans = self.pages[label.doc_id].find(label.quote, label.start)
        places = [Place(label.doc_id, *span) for span in spans[:MOST_CANDIDATES]]
        if len(spans) > 1:
            reason = f"the quote occurs {len(spans)} times in {label.doc_id}. Add a start offset."
            return Finding("ambiguous", places, reason)
        if not spans:
            return Finding("lost", reason=f"the quote is not in {label.doc_id}.")
        return Finding("new", places)

    def chunk_rows(self, place: Place) -> list[int]:
        return self.chunks.relevant(place.doc_id, *place.span) if place.span else []

    def chunk_ids(self, place: Place) -> list[str]:
        return [self.chunks.ids[row] for row in self.chunk_rows(place)]

    def quote(self, place: Place) -> str | None:
        return self.pages[place.doc_id].text[slice(*place.span)] if place.span else None

    def _pair(self, query: Query, lock: Lock) -> Iterator[Resolution]:
        """A label and an anchor belong together when document and quote are the same."""
        waiting = defaultdict[tuple[str, str], list[Anchor]](list)
        for locked in lock.queries[query.id].anchors if query.id in lock.queries else []:
            waiting[locked.doc_id, fold(locked.quote or "")].append(locked)
        seen = Counter[tuple[str, str]]()
        for label in query.labels:
            same = [] if label.chunk_id else waiting[label.doc_id, fold(label.quote or "")]
            if same:
                anchor = min(same, key=lambda it: abs((it.span or (0,))[0] - (label.start or 0)))
                same.remove(anchor)
                yield Resolution(query.id, query, label, anchor, self._follow(anchor), anchor.key)
                continue
            if label.doc_id not in self.pages and not label.chunk_id:
                raise UserError(
                    f"{query.source.place}: {self.locate(label).reason} "
                    "Correct the label, or add the document."
                )
            finding = self.locate(label)
            quote = self.quote(finding.places[0]) if label.chunk_id and finding.places else None
            name = label.doc_id, fold(quote or label.quote or "")
            seen[name] += 1
            yield Resolution(query.id, query, label, None, finding, digest([name, seen[name]]))
        for left in waiting.values():
            yield from _removed(query.id, query, left)

    def _follow(self, anchor: Anchor) -> Finding:
        page = self.pages.get(anchor.doc_id)
        if page is None:
            return Finding("lost", reason=f"{anchor.doc_id} is gone.")
        if anchor.quote is None:
            return Finding("unchanged", [Place(anchor.doc_id)])
        assert anchor.span and anchor.surroundings
        spans = [anchor.span]
        if page.hash != anchor.doc_hash:
            found = page.literal.find(anchor.quote)
            spans = [at for at in found if page.surroundings(at) == anchor.surroundings]
        if len(spans) != 1:
            return Finding("lost", reason="the quote or the text around it changed.")
        place = Place(anchor.doc_id, *spans[0])
        same = self.chunk_ids(place) == anchor.chunk_ids
        return Finding("unchanged" if same else "rechunked", [place])


def _removed(query_id: str, query: Query | None, anchors: list[Anchor]) -> Iterator[Resolution]:
    for anchor in anchors:
        label = Label(anchor.doc_id, quote=anchor.quote)
        yield Resolution(query_id, query, label, anchor, Finding("removed"), anchor.key)
