"""Ranking the points of a sweep, without letting the winner be a lucky draw."""

from typing import Any

import msgspec

from ragpin.errors import UserError
from ragpin.gate.changes import Change, change_in
from ragpin.gate.pairing import Pair, Pairing
from ragpin.measures.results import QueryResult, means
from ragpin.text.digest import digest


class Point(msgspec.Struct):
    params: dict[str, Any]
    """These are empty for today's params."""
    means: dict[str, float]
    picking: dict[str, float]
    held_out: dict[str, float]
    """These are the means over all queries, and over each half."""
    change: Change
    """This compares it with today's params, over all queries."""
    confirmation: Change | None
    """This does the same over the half that did not pick the winner."""
    eligible: bool


class Sweep(msgspec.Struct):
    measure: str
    points: list[Point]
    """The best comes first, as measured on the picking half."""
    lead: Change | None
    """This compares the winner with the runner-up, over the held-out half."""


def rank(
    today: list[QueryResult],
    tried: list[tuple[dict[str, Any], list[QueryResult]]],
    measure: str,
    floors: dict[str, float],
) -> Sweep:
    """Rank the tried params on one half of the queries, and test them on the other half."""
    ids = sorted((query.id for query in today if measure in query.measures), key=digest)
    if len(ids) < 4:
        raise UserError(
            f"Too few queries define {measure} to rank by it. Choose another --measure."
        )
    picking = set(ids[::2])

    def held_out(pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if pair[0].id not in picking]

    points = []
    for params, results in tried:
        pairs = Pairing.of(today, results).pairs
        if (change := change_in(measure, "all", pairs)) is None:
            raise UserError(
                f"With {params}, {measure} cannot be compared. Choose another --measure."
            )
        picked = means(query for query in results if query.id in picking)
        rest = means(query for query in results if query.id not in picking)
        eligible = all(picked.get(name, -1) >= floor for name, floor in floors.items())
        confirmation = change_in(measure, "held out", held_out(pairs))
        point = Point(params, means(results), picked, rest, change, confirmation, eligible)
        points.append((point, results))
    points.sort(key=lambda pair: (not pair[0].eligible, -pair[0].picking.get(measure, 0)))
    top_two = Pairing.of(points[1][1], points[0][1]).pairs if len(points) > 1 else []
    lead = change_in(measure, "held out", held_out(top_two))
    return Sweep(measure, [point for point, _ in points], lead)
