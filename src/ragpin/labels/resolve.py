"""Placing every label: a pure function of snapshot, chunks, eval set and lock."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from ragpin.corpus.chunks import ChunkMap
from ragpin.errors import suggestion
from ragpin.labels.candidates import Sought
from ragpin.labels.evalset import UNKNOWN_DOCUMENT, Label, Query
from ragpin.labels.lock import Anchor, Lock
from ragpin.labels.outcomes import MOST_CANDIDATES, OUTCOMES, Finding, Resolution
from ragpin.labels.relocate import Errand, propose, relocate
from ragpin.labels.sketches import Sketches
from ragpin.labels.surroundings import surroundings_of
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.text.digest import digest
from ragpin.text.fold import fold
from ragpin.text.sentences import trim


class Resolver:
    def __init__(self, pages: dict[str, Page], chunks: ChunkMap) -> None:
        self.pages = pages
        self.chunks = chunks
        self.sketches = Sketches(pages)
        self.chunk_rows = cache(self._chunk_rows)

    def resolve(self, queries: list[Query], lock: Lock) -> list[Resolution]:
        """Every label of the queries, and then the anchors that no label claims."""
        pairs = [(query, *pair) for query in queries for pair in _pair(query, lock)]
        followed = iter(self._follow([it for *_, anchors in pairs for it in anchors], lock))
        resolutions = []
        repeats = Counter[tuple[str, str, str]]()
        for query, label, anchors in pairs:
            if anchors:  # several after a merge: the side that has seen today's text fits best
                options = [(anchor, next(followed)) for anchor in anchors]
                anchor, finding = min(options, key=lambda it: OUTCOMES.index(it[1].outcome))
                resolutions.append(Resolution(query.id, query, label, anchor, finding, anchor.key))
                continue
            finding = self.locate(label)
            name = query.id, label.doc_id, label.chunk_id or fold(label.quote or "")
            repeats[name] += 1
            key = digest([name, repeats[name]])
            resolutions.append(Resolution(query.id, query, label, None, finding, key))
        self._propose([it for it in resolutions if not it.anchor and it.finding.outcome == "lost"])
        self._accept_pasted(resolutions, lock)
        return resolutions + list(_unclaimed(lock, resolutions))

    def confirmation(self, place: Place) -> str:
        """Return what a person writes under `confirmed` to accept a place with the same quote."""
        page = self.pages[place.doc_id]
        sentence = surroundings_of(page, place.span).sentence if place.span else ""
        return digest([place.doc_id, fold(sentence)])[:8]

    def _accept_pasted(self, resolutions: list[Resolution], lock: Lock) -> None:
        """Take a label that equals a candidate for its old anchor as a person's choice of it.

        It inherits the anchor's key, and so its query stays paired in the gate.
        """
        new = defaultdict[str, list[Resolution]](list)
        for resolution in resolutions:
            label, finding = resolution.label, resolution.finding
            if resolution.anchor is None:
                new[resolution.query_id].append(resolution)
            elif resolution.open and (confirmed := label.written.get("confirmed")):
                fitting = [
                    place for place in finding.places if self.confirmation(place) == confirmed
                ]
                if fitting:
                    place = min(
                        fitting, key=lambda near: abs((near.start or 0) - (label.start or 0))
                    )
                    resolution.finding = Finding("accepted", [place])
        left = [old for old in _unclaimed(lock, resolutions) if old.query_id in new]
        findings = self._follow([old.anchor for old in left if old.anchor], lock)
        for old, finding in zip(left, findings, strict=True):
            for resolution in new[old.query_id]:
                if resolution.anchor is None and resolution.place in finding.places:
                    resolution.anchor, resolution.key = old.anchor, old.key
                    resolution.finding = replace(resolution.finding, outcome="accepted")
                    break

    def locate(self, label: Label) -> Finding:
        """Where a label that is not locked points."""
        if label.chunk_id:
            if (row := self.chunks.row_by_id.get(label.chunk_id)) is None:
                return Finding("lost", reason=f"{label.chunk_id!r} is not a current chunk ID.")
            doc_id, start, end = self.chunks.place(row)
            return Finding("new", [Place(doc_id, *trim(self.pages[doc_id].text, start, end))])
        if label.doc_id == UNKNOWN_DOCUMENT not in self.pages:
            return Finding("lost", reason="no document, or more than one, has the quote.")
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

    def _chunk_rows(self, place: Place) -> list[int]:
        return self.chunks.relevant(place.doc_id, *place.span) if place.span else []

    def chunk_ids(self, place: Place) -> list[str]:
        return [self.chunks.ids[row] for row in self.chunk_rows(place)]

    def quote(self, place: Place) -> str | None:
        return self.pages[place.doc_id].text[slice(*place.span)] if place.span else None

    def _follow(self, anchors: list[Anchor], lock: Lock) -> list[Finding]:
        findings: dict[int, Finding] = {}
        errands: dict[int, Errand] = {}
        known = cache(lock.known_paragraphs)
        for at, anchor in enumerate(anchors):
            page = self.pages.get(anchor.doc_id)
            if anchor.quote is None or anchor.surroundings is None or anchor.span is None:
                findings[at] = self._document(anchor.doc_id, lock)
            elif page and page.hash == anchor.doc_hash:
                findings[at] = Finding("unchanged", [Place(anchor.doc_id, *anchor.span)])
            elif page and (place := _only_rewrapped(anchor, page, lock)):
                findings[at] = Finding("unchanged", [place])
            else:
                if page is None and (heir := self._document(anchor.doc_id, lock)).automatic:
                    page = self.pages[heir.places[0].doc_id]
                errands[at] = Errand(
                    anchor, Sought(anchor.doc_id, anchor.quote, anchor.surroundings, page, known())
                )
        findings.update(zip(errands, relocate(self.pages, list(errands.values())), strict=True))
        return [self._classify(anchor, findings[at]) for at, anchor in enumerate(anchors)]

    def _document(self, doc_id: str, lock: Lock) -> Finding:
        if locked := lock.docs.get(doc_id):
            return self.sketches.follow(locked)
        if doc_id in self.pages:
            return Finding("unchanged", [Place(doc_id)])
        return Finding("lost", reason=f"{doc_id} is gone.")

    def _classify(self, anchor: Anchor, finding: Finding) -> Finding:
        """Which automatic outcome it is depends on what has to be rewritten."""
        if not finding.automatic:
            return finding
        place = finding.places[0]
        if place.doc_id != anchor.doc_id or fold(self.quote(place) or "") != fold(
            anchor.quote or ""
        ):
            return replace(finding, outcome="moved")
        if self.chunk_ids(place) == anchor.chunk_ids:
            return replace(finding, outcome="unchanged")
        return finding if finding.outcome == "moved" else replace(finding, outcome="rechunked")

    def _propose(self, lost: list[Resolution]) -> None:
        quoted = [it for it in lost if it.label.quote]
        wanted = [(it.label.doc_id, it.label.quote or "") for it in quoted]
        for it, places in zip(quoted, propose(self.pages, wanted), strict=True):
            if places:
                it.finding = Finding("edited", places, it.finding.reason)


def _only_rewrapped(anchor: Anchor, page: Page, lock: Lock) -> Place | None:
    """Return the quote's one place in a document whose lines alone have changed.

    Rewrapping can change what reads as markup, which would pass for an edit.
    """
    locked = lock.docs.get(anchor.doc_id)
    if locked and (locked.hash, locked.unwrapped) == (anchor.doc_hash, page.unwrapped_hash):
        spans = page.literal.find(anchor.quote or "")
        return Place(page.doc_id, *spans[0]) if len(spans) == 1 else None
    return None


def _pair(query: Query, lock: Lock) -> Iterator[tuple[Label, list[Anchor]]]:
    """A label and an anchor belong together when document and quote are the same."""
    free = list(lock.queries[query.id].anchors) if query.id in lock.queries else []
    for label in query.labels:
        same = [anchor for anchor in free if _is_same(label, lock.written.get(anchor.key), anchor)]
        if len(same) > 1 and label.start is not None:  # one quote, labelled in two places
            same.sort(key=lambda anchor: abs((anchor.span or (0,))[0] - (label.start or 0)))
        same = [anchor for anchor in same if anchor.key == same[0].key]
        free = [anchor for anchor in free if anchor not in same]
        yield label, same


def _is_same(label: Label, written: Label | None, anchor: Anchor) -> bool:
    other = written or Label(anchor.doc_id, quote=anchor.quote)
    if (label.doc_id, label.chunk_id) != (other.doc_id, other.chunk_id):
        return False
    return label.quote == other.quote or fold(label.quote or "") == fold(other.quote or "")


def _unclaimed(lock: Lock, resolutions: list[Resolution]) -> Iterator[Resolution]:
    claimed = {(it.query_id, it.key) for it in resolutions if it.anchor}
    for query in lock.queries.values():
        for anchor in query.anchors:
            if (query.id, anchor.key) not in claimed:
                claimed.add((query.id, anchor.key))
                label = Label(anchor.doc_id, quote=anchor.quote)
                yield Resolution(query.id, None, label, anchor, Finding("removed"), anchor.key)
