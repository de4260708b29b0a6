"""Results query by query, as they are committed. They hold places, and no text."""

from collections.abc import Iterable
from math import fsum
from typing import Any, Literal

import msgspec

DECIMALS = 6

Cause = Literal["split", "below_cut", "cut_off", "wrong_passage", "not_retrieved"]


class Place(msgspec.Struct, array_like=True, frozen=True):
    """A passage, or without offsets a whole document."""

    doc_id: str
    start: int | None = None
    end: int | None = None

    @property
    def span(self) -> tuple[int, int] | None:
        return None if self.start is None or self.end is None else (self.start, self.end)


class Expected(Place, frozen=True):
    rank: int | None = None
    cause: Cause | None = None
    """Why it did not reach the prompt in full."""


class QueryResult(msgspec.Struct, omit_defaults=True):
    id: str
    identity: str
    measures: dict[str, float]
    tags: list[str] = []
    generated: bool = False
    expected: list[Expected] = []
    hits: list[Place] = []


class Results(msgspec.Struct):
    inputs: dict[str, Any]
    """The fingerprint: the params and the content hashes that these results come from."""
    libraries: dict[str, str] = {}
    absent: dict[str, str] = {}
    """Families of measures that could not be computed, and why."""
    pending: str = ""
    """What a migration has yet to record."""
    outdated: list[str] = []
    """Queries whose `answer_must_contain` has left their documents."""
    queries: list[QueryResult] = []

    def summary(self) -> dict[str, Any]:
        """Means by family: of the eval set at the top, then of generated queries and of tags."""
        labelled = [query for query in self.queries if not query.generated]
        generated = [query for query in self.queries if query.generated]
        slices: dict[str, list[QueryResult]] = {}
        for query in labelled:
            for tag in query.tags:
                slices.setdefault(tag, []).append(query)
        extras = {
            "synthetic": _nested(generated) if generated else {},
            "slices": {tag: _nested(slices[tag]) for tag in sorted(slices)},
        }
        return _nested(labelled) | {name: part for name, part in extras.items() if part}


def _nested(results: list[QueryResult]) -> dict[str, Any]:
    nested: dict[str, Any] = {"queries": len(results)}
    for name, value in sorted(means(results).items()):
        family, _, rest = name.partition(".")
        nested.setdefault(family, {})[rest] = value
    return nested


def means(results: Iterable[QueryResult]) -> dict[str, float]:
    """Each measure's mean over the queries that define it."""
    columns: dict[str, list[float]] = {}
    for result in results:
        for name, value in result.measures.items():
            columns.setdefault(name, []).append(value)
    return {name: mean(values) for name, values in columns.items()}


def mean(values: list[float]) -> float:
    return round(fsum(values) / len(values), DECIMALS)
