"""Making anchors for labels whose places are known."""

import msgspec

from ragpin.labels.candidates import Selector
from ragpin.labels.lock import Anchor
from ragpin.labels.relocate import rivals_of
from ragpin.labels.resolve import Resolver
from ragpin.labels.surroundings import surroundings_of
from ragpin.locate.place import Place


def anchors_for(resolver: Resolver, labels: list[tuple[str, str | None, Place]]) -> list[Anchor]:
    """Return an anchor for each label, given as its key, its written quote and its place."""
    anchors, sentences = [], {}
    for position, (key, quote, place) in enumerate(labels):
        if quote is None or place.span is None:
            anchors.append(Anchor(key, place.doc_id))
            continue
        page, span = resolver.pages[place.doc_id], place.span
        around = surroundings_of(page, span)
        chunk_ids = resolver.chunk_ids(place)
        anchors.append(Anchor(key, page.doc_id, quote, span, page.hash, around, None, chunk_ids))
        sentence_start = page.to_words(span)[0] - around.at[0]
        sentences[position] = Selector(page.doc_id, quote, around, page), sentence_start
    found = rivals_of(resolver.pages, list(sentences.values()))
    for position, rivals in zip(sentences, found, strict=True):
        anchors[position] = msgspec.structs.replace(anchors[position], rivals=rivals)
    return anchors
