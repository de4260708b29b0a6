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
    """Empty for today's."""
    means: dict[str, float]
    picking: dict[str, float]
    held_out: dict[str, float]
    """The means over all queries, and over each half."""
    change: Change
    """Against today's params, over all queries."""
    confirmation: Change | None
    """The same over the half that did not pick the winner."""
    eligible: bool


class Sweep(msgspec.Struct):
    measure: str
    points: list[Point]
    """Best first, by the picking half."""
    lead: Change | None
    """The winner against the runner-up, over the held-out half."""


def rank(
    today: list[QueryResult],
    tried: list[tuple[dict[str, Any], list[QueryResult]]],
    measure: str,
    floors: dict[str, float],
) -> Sweep:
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
        halves = [
            means(it for it in results if (it.id in picking) == side) for side in (True, False)
        ]
        eligible = all(halves[0].get(name, -1) >= floor for name, floor in floors.items())
        confirmation = change_in(measure, "held out", held_out(pairs))
        points.append(
            (
                Point(params, means(results), halves[0], halves[1], change, confirmation, eligible),
                results,
            )
        )
    points.sort(key=lambda it: (not it[0].eligible, -it[0].picking.get(measure, 0)))
    top_two = Pairing.of(points[1][1], points[0][1]).pairs if len(points) > 1 else []
    return Sweep(
        measure, [point for point, _ in points], change_in(measure, "held out", held_out(top_two))
    )
