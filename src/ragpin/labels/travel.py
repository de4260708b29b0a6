"""Placing a change's labels from where its base has them, in memory.

The lock may be many merges old. Seen from there, a page that one change copied to an archive and
the next deleted has simply moved. Seen from the base it was one of two, and a person decides.
"""

from dataclasses import replace

import msgspec

from ragpin.labels.anchors import anchors_for
from ragpin.labels.lock import Lock, LockedQuery
from ragpin.labels.migration import Migration
from ragpin.labels.outcomes import Resolution
from ragpin.labels.pasting import ask_about
from ragpin.labels.surroundings import sentence_at
from ragpin.locate.pages import Page


def by_way_of(base: Migration, direct: Migration) -> Migration:
    """Place again, starting from the base, the labels that `direct` placed from the lock."""
    pages = direct.resolver.pages
    lock = _anchored_on_base(direct.lock, base, pages)
    migration = Migration(direct.resolver, direct.queries, lock, direct.chunker)
    open_on_base = {(doubt.query_id, doubt.key) for doubt in base.undecided}
    for resolution in migration.resolutions:
        was_open = (resolution.query_id, resolution.key) in open_on_base
        if was_open and resolution.finding.outcome == "moved":
            reason = "it is open on the base, and this change leaves it only one place."
            ask_about(pages, resolution, reason)
    return migration


def inherited_doubts(base: Migration, migration: Migration) -> set[str]:
    """Return the queries with a label that is open on the base, and whose candidates all stand."""
    on_base = {(doubt.query_id, doubt.key): _candidates(base, doubt) for doubt in base.undecided}
    return {
        doubt.query_id
        for doubt in migration.undecided
        if (name := (doubt.query_id, doubt.key)) in on_base
        and on_base[name] <= _candidates(migration, doubt)
    }


def _candidates(migration: Migration, doubt: Resolution) -> set[tuple[str, str]]:
    pages = migration.resolver.pages
    return {(place.doc_id, sentence_at(pages, place)) for place in doubt.finding.places}


def _anchored_on_base(lock: Lock, base: Migration, pages: dict[str, Page]) -> Lock:
    """Return the change's lock, with its labels anchored where the base has them.

    `pages` is the change's corpus. What the change has locked anew itself is left as it is.
    """
    resolver = base.resolver
    lagging = []  # the labels whose anchors do not describe the base's text
    for resolution in base.resolutions:
        name, place = resolution.query_id, resolution.place
        locked_anew = lock.queries.get(name) != base.lock.queries.get(name)
        if locked_anew or resolution.open:
            continue
        page = pages.get(place.doc_id) if place else None
        same_text = page and page.text == resolver.pages[page.doc_id].text
        if resolution.finding.outcome != "unchanged" or not same_text:
            lagging.append(resolution)
    placed = [(resolution, resolution.place) for resolution in lagging if resolution.place]
    wanted = [(resolution.key, resolver.quote(place), place) for resolution, place in placed]
    anchors = {anchor.key: anchor for anchor in anchors_for(resolver, wanted)}

    queries = dict(lock.queries)
    for resolution in lagging:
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
