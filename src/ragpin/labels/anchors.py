"""Making anchors for labels whose places are known."""

import msgspec

from ragpin.labels.candidates import Sought
from ragpin.labels.lock import Anchor
from ragpin.labels.relocate import rivals_of
from ragpin.labels.resolve import Resolver
from ragpin.labels.surroundings import surroundings_of
from ragpin.locate.place import Place


def anchors_for(resolver: Resolver, labels: list[tuple[str, str | None, Place]]) -> list[Anchor]:
    """Each label comes as its key, its quote as the eval set has it, and its place."""
    anchors, sentences = [], {}
    for at, (key, quote, place) in enumerate(labels):
        if quote is None or place.span is None:
            anchors.append(Anchor(key, place.doc_id))
            continue
        page = resolver.pages[place.doc_id]
        around = surroundings_of(page, place.span)
        chunk_ids = resolver.chunk_ids(place)
        anchors.append(
            Anchor(key, page.doc_id, quote, place.span, page.hash, around, None, chunk_ids)
        )
        sentences[at] = (
            Sought(page.doc_id, quote, around, page),
            page.to_words(place.span)[0] - around.at[0],
        )
    for at, rivals in zip(
        sentences, rivals_of(resolver.pages, list(sentences.values())), strict=True
    ):
        anchors[at] = msgspec.structs.replace(anchors[at], rivals=rivals)
    return anchors
