"""Carrying a lock forward to the base of a change, in memory.

The lock may be many merges old. Seen from there, a page that one change copied to an archive and
the next deleted has simply moved. Seen from the base it was one of two, and a person decides.
"""

from dataclasses import replace

import msgspec

from ragpin.labels.anchors import anchors_for
from ragpin.labels.lock import Lock, LockedQuery
from ragpin.labels.migration import Migration
from ragpin.locate.pages import Page


def travelled(lock: Lock, base: Migration, pages: dict[str, Page]) -> Lock:
    """Return the change's lock, with its labels anchored where the base has them.

    `pages` is the change's corpus. What the change has locked anew itself is left as it is.
    """
    resolver = base.resolver
    stale = []
    for resolution in base.resolutions:
        name, place = resolution.query_id, resolution.place
        locked_anew = lock.queries.get(name) != base.lock.queries.get(name)
        if locked_anew or resolution.open:
            continue
        page = pages.get(place.doc_id) if place else None
        same_text = page and page.text == resolver.pages[page.doc_id].text
        if resolution.finding.outcome != "unchanged" or not same_text:
            stale.append(resolution)
    placed = [(resolution, resolution.place) for resolution in stale if resolution.place]
    wanted = [(resolution.key, resolver.quote(place), place) for resolution, place in placed]
    anchors = {anchor.key: anchor for anchor in anchors_for(resolver, wanted)}

    queries = dict(lock.queries)
    for resolution in stale:
        query = queries.get(resolution.query_id) or LockedQuery(resolution.query_id, [])
        own = [anchor for anchor in query.anchors if anchor.key != resolution.key]
        if resolution.place:
            own.append(anchors[resolution.key])
        queries[query.id] = msgspec.structs.replace(query, anchors=own)
    docs = dict(lock.docs)
    for doc_id in {place.doc_id for _, place in placed}:
        if lock.docs.get(doc_id) == base.lock.docs.get(doc_id):
            docs[doc_id] = resolver.sketches.lock(doc_id)
    is_same_chunker = (lock.chunker, lock.recuts) == (base.lock.chunker, base.lock.recuts)
    return replace(
        lock,
        chunker=base.chunker if is_same_chunker else lock.chunker,
        queries=queries,
        docs=docs,
        written={resolution.key: resolution.label for resolution, _ in placed},
    )
