"""Deciding on a label by pasting a line, which takes no terminal and no new lock.

For a query with open labels, the gate's report proposes a line of the eval set that has the best
candidates. Once a person has pasted it, those labels count as accepted. A label with a new quote
or document is recognised by standing at a candidate of its old anchor. If only the sentence around
the quote has changed, the label would look as before, so it gains a field `confirmed`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from ragpin.labels.evalset import Label, Query, Row, with_labels
from ragpin.labels.lock import Anchor
from ragpin.labels.outcomes import Finding, Resolution
from ragpin.labels.surroundings import quote_at, sentence_at
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.text.digest import digest
from ragpin.text.fold import fold

CONFIRMED = "confirmed"


def proposed_row(pages: dict[str, Page], query: Query, resolutions: list[Resolution]) -> Row | None:
    """Return the query's row with the best candidate for each open label, if each has one."""
    labels = []
    for resolution in resolutions:
        if not resolution.open:
            labels.append(resolution.label)
        elif place := resolution.finding.place:
            labels.append(_proposed_label(pages, resolution.label, place))
        else:
            return None
    return with_labels(query, labels)


def accept_pasted(
    pages: dict[str, Page],
    resolutions: list[Resolution],
    follow: Callable[[list[Anchor]], list[Finding]],
) -> list[Resolution]:
    """Return the resolutions with the pasted labels accepted. `follow` finds anchors' candidates.

    A rewritten label arrives as a new label and a removed one. The new one takes over the other's
    anchor and key, so that its query stays paired in the gate, and the removed one is left out.
    """
    added = defaultdict[str, list[Resolution]](list)
    for resolution in resolutions:
        if resolution.anchor is None:
            added[resolution.query_id].append(resolution)
        elif resolution.open:
            _accept_if_confirmed(pages, resolution)
    removed = [old for old in resolutions if old.query is None and old.query_id in added]
    findings = follow([old.anchor for old in removed if old.anchor])
    replaced = set()
    for old, finding in zip(removed, findings, strict=True):
        for new in added[old.query_id]:
            if new.anchor is None and new.place in finding.places:
                new.anchor, new.key = old.anchor, old.key
                new.finding = replace(new.finding, outcome="accepted")
                replaced.add(old)
                break
    return [resolution for resolution in resolutions if resolution not in replaced]


def ask_about(pages: dict[str, Page], resolution: Resolution, reason: str) -> None:
    """Leave a placed label to a person after all, unless it confirms its place."""
    resolution.finding = Finding("ambiguous", resolution.finding.places, reason)
    _accept_if_confirmed(pages, resolution)


def unconfirmed(label: Label) -> Row:
    """Return the label's fields without a confirmation, which a new anchor makes needless."""
    return {name: value for name, value in label.written.items() if name != CONFIRMED}


def _proposed_label(pages: dict[str, Page], label: Label, place: Place) -> Label:
    quote, written = quote_at(pages, place), unconfirmed(label)
    if place.doc_id == label.doc_id and fold(quote or "") == fold(label.quote or ""):
        written[CONFIRMED] = _confirmation(pages, place)
    repeats = quote and len(pages[place.doc_id].find(quote)) > 1
    start = place.start if repeats or label.start is not None else None
    return Label(place.doc_id, label.grade, quote, start, written=written)


def _accept_if_confirmed(pages: dict[str, Page], resolution: Resolution) -> None:
    """Accept the candidate that the label confirms, and of several the nearest to its `start`."""
    label, places = resolution.label, resolution.finding.places
    code = label.written.get(CONFIRMED)
    if fitting := [place for place in places if code and _confirmation(pages, place) == code]:
        nearest = min(fitting, key=lambda place: abs((place.start or 0) - (label.start or 0)))
        resolution.finding = Finding("accepted", [nearest])


def _confirmation(pages: dict[str, Page], place: Place) -> str:
    """Return the value of `confirmed`. It hashes the sentence, so a later edit is asked about."""
    return digest([place.doc_id, sentence_at(pages, place)])[:8]
