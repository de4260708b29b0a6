"""Re-anchoring: finding where each label stands in today's corpus.

A label is a quote in a document, or a whole document. Its anchor in the lock records where it was
last accepted and what stood around it. A label on the wrong text gives wrong numbers in silence, so
whatever is in doubt is left to a person. `Resolver.resolve` takes these steps, and writes nothing:

1. Pair each label with the anchor that has its document and quote. A label with no anchor is new,
   and is looked up as it is written. An anchor with no label was removed.
2. Follow each anchor. In a document that is unchanged, or only rewrapped, the quote is still there.
   A label of a whole document follows that document, through a rename too (`sketches`).
3. Otherwise look for the whole sentence around the quote (`relocate`): in its own document first,
   and then in all. Each copy of the sentence is scored by its context (`candidates`), and one is
   taken only if it is clearly the labelled one.
4. Where the sentence itself has changed, rank close matches for a person (`proposals`). These are
   never taken automatically: "90 days" and "30 days" are a close match.
5. Name the outcome (`outcomes`), which also says whether a person must decide.
6. Accept the candidates that a person has pasted into the eval set (`pasting`).

Before these steps, `travel` may carry an old lock forward to the base of a change. After them,
`anchors` makes the anchors of the next lock.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from ragpin.corpus.chunks import ChunkMap
from ragpin.errors import suggestion
from ragpin.labels.candidates import Selector
from ragpin.labels.evalset import UNKNOWN_DOCUMENT, Label, Query
from ragpin.labels.lock import Anchor, Lock
from ragpin.labels.outcomes import MOST_CANDIDATES, OUTCOMES, Finding, Resolution
from ragpin.labels.pasting import accept_pasted
from ragpin.labels.relocate import propose, relocate
from ragpin.labels.sketches import Sketches
from ragpin.labels.surroundings import quote_at
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.text.digest import digest
from ragpin.text.fold import fold
from ragpin.text.sentences import trim


class Resolver:
    """A resolver places labels in one version of the corpus and its chunks."""

    def __init__(self, pages: dict[str, Page], chunks: ChunkMap) -> None:
        self.pages = pages
        self.chunks = chunks
        self.sketches = Sketches(pages)
        self.chunk_rows = cache(self._chunk_rows)

    def resolve(self, queries: list[Query], lock: Lock) -> list[Resolution]:
        """Return a resolution for each label, and then for each anchor that no label claims."""
        pairs = [(query, *pair) for query in queries for pair in _pair(query, lock)]
        followed = iter(self._follow([anchor for *_, anchors in pairs for anchor in anchors], lock))
        resolutions = []
        repeats = Counter[tuple[str, str, str]]()
        for query, label, anchors in pairs:
            if anchors:  # several after a merge: the side that has seen today's text fits best
                options = [(anchor, next(followed)) for anchor in anchors]
                anchor, finding = min(options, key=lambda pair: OUTCOMES.index(pair[1].outcome))
                resolutions.append(Resolution(query.id, query, label, anchor, finding, anchor.key))
                continue
            name = query.id, label.doc_id, label.chunk_id or fold(label.quote or "")
            repeats[name] += 1
            key = digest([name, repeats[name]])
            finding = self._locate_after_rename(label, lock) or self.locate(label)
            resolutions.append(Resolution(query.id, query, label, None, finding, key))
        self._propose([resolution for resolution in resolutions if resolution.anchor is None])
        resolutions += list(_unclaimed(lock, resolutions))
        return accept_pasted(self.pages, resolutions, partial(self._follow, lock=lock))

    def locate(self, label: Label) -> Finding:
        """Look up a label that has no anchor, by its chunk ID, its document or its quote."""
        if label.chunk_id:
            if (row := self.chunks.row_by_id.get(label.chunk_id)) is None:
                return Finding("lost", reason=f"{label.chunk_id!r} is not a current chunk ID.")
            doc_id, start, end = self.chunks.place(row)
            return Finding("new", [Place(doc_id, *trim(self.pages[doc_id].text, start, end))])
        if label.doc_id == UNKNOWN_DOCUMENT and label.doc_id not in self.pages:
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

    def _locate_after_rename(self, label: Label, lock: Lock) -> Finding | None:
        """Find a label with no anchor whose document was renamed, if the lock has that document."""
        if label.chunk_id or label.doc_id in self.pages:
            return None
        successor = self._document(label.doc_id, lock)
        if not successor.automatic:
            return None
        found = self.locate(Label(successor.places[0].doc_id, quote=label.quote, start=label.start))
        return replace(found, outcome="moved") if found.automatic else found

    def _chunk_rows(self, place: Place) -> list[int]:
        return self.chunks.relevant(place.doc_id, *place.span) if place.span else []

    def chunk_ids(self, place: Place) -> list[str]:
        """Return the chunks that count as relevant for a quote at this place."""
        return [self.chunks.ids[row] for row in self.chunk_rows(place)]

    def quote(self, place: Place) -> str | None:
        return quote_at(self.pages, place)

    def _follow(self, anchors: list[Anchor], lock: Lock) -> list[Finding]:
        """Return what has become of each anchor."""
        findings: dict[int, Finding] = {}
        selectors: dict[int, Selector] = {}
        known = cache(lock.known_paragraphs)
        for position, anchor in enumerate(anchors):
            doc_id, page = anchor.doc_id, self.pages.get(anchor.doc_id)
            if anchor.quote is None or anchor.surroundings is None or anchor.span is None:
                findings[position] = self._document(doc_id, lock)
            elif page and page.hash == anchor.doc_hash:
                findings[position] = Finding("unchanged", [Place(doc_id, *anchor.span)])
            elif page and (place := _only_rewrapped(anchor, page, lock)):
                findings[position] = Finding("unchanged", [place])
            else:
                if page is None and (successor := self._document(doc_id, lock)).automatic:
                    page = self.pages[successor.places[0].doc_id]
                selectors[position] = Selector(
                    doc_id, anchor.quote, anchor.surroundings, page, known(), anchor
                )
        findings.update(zip(selectors, relocate(self.pages, list(selectors.values())), strict=True))
        return [self._classify(anchor, findings[row]) for row, anchor in enumerate(anchors)]

    def _document(self, doc_id: str, lock: Lock) -> Finding:
        if locked := lock.docs.get(doc_id):
            return self.sketches.follow(locked)
        if doc_id in self.pages:
            return Finding("unchanged", [Place(doc_id)])
        return Finding("lost", reason=f"{doc_id} is gone.")

    def _classify(self, anchor: Anchor, finding: Finding) -> Finding:
        """Name an automatic outcome by what must be rewritten: the label, or only its chunks."""
        if not finding.automatic:
            return finding
        place = finding.places[0]
        same_quote = fold(self.quote(place) or "") == fold(anchor.quote or "")
        if place.doc_id != anchor.doc_id or not same_quote:
            return replace(finding, outcome="moved")
        if self.chunk_ids(place) == anchor.chunk_ids:
            return replace(finding, outcome="unchanged")
        return finding if finding.outcome == "moved" else replace(finding, outcome="rechunked")

    def _propose(self, added: list[Resolution]) -> None:
        """Offer close matches for the new labels whose quotes were not found."""
        lost = [new for new in added if new.finding.outcome == "lost" and new.label.quote]
        quotes = [(new.label.doc_id, new.label.quote or "") for new in lost]
        for new, places in zip(lost, propose(self.pages, quotes), strict=True):
            if places:
                new.finding = Finding("edited", places, new.finding.reason)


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
    """Yield each label with its anchors, which have the same document and quote."""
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
    """Yield the anchors whose labels have left the eval set."""
    claimed = {(claim.query_id, claim.key) for claim in resolutions if claim.anchor}
    for query in lock.queries.values():
        for anchor in query.anchors:
            if (query.id, anchor.key) not in claimed:
                claimed.add((query.id, anchor.key))
                label = Label(anchor.doc_id, quote=anchor.quote)
                yield Resolution(query.id, None, label, anchor, Finding("removed"), anchor.key)
