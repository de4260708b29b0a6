"""From placed labels to what the scorer needs."""

from collections import defaultdict

from ragpin.labels.evalset import Query
from ragpin.labels.outcomes import Resolution
from ragpin.labels.resolve import Resolver
from ragpin.locate.place import Place
from ragpin.measures.truth import Evidence, Truth
from ragpin.text.digest import digest

Placed = tuple[str, int, Place]
"""A placed label is its key, grade and place."""


def truths_of(
    resolver: Resolver, queries: list[Query], resolutions: list[Resolution], generated: list[Query]
) -> list[Truth]:
    """Return the truths in order of ID. A generated query whose quote is gone is left out."""
    placed = defaultdict[str, list[Placed]](list)
    for resolution in resolutions:
        if resolution.place:
            placed[resolution.query_id].append(
                (resolution.key, resolution.label.grade, resolution.place)
            )
    truths = [_truth(resolver, query, placed[query.id], generated=False) for query in queries]
    for query in generated:
        found = [(label, resolver.locate(label).place) for label in query.labels]
        if kept := [("", label.grade, place) for label, place in found if place]:
            truths.append(_truth(resolver, query, kept, generated=True))
    return sorted(truths, key=lambda truth: truth.id)


def _truth(resolver: Resolver, query: Query, labels: list[Placed], generated: bool) -> Truth:
    docs: dict[str, int] = {}
    for _, grade, place in labels:
        docs[place.doc_id] = max(grade, docs.get(place.doc_id, 0))
    return Truth(
        query.id,
        digest([query.text, sorted((key, grade) for key, grade, _ in labels if grade)]),
        {} if query.unanswerable else docs,
        [
            Evidence(place.doc_id, *place.span, grade, resolver.chunk_rows(place))
            for _, grade, place in labels
            if place.span and not query.unanswerable
        ],
        query.tags,
        generated,
        query.must_contain,
        query.reference_answer,
        query.unanswerable,
    )
