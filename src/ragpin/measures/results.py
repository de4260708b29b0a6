"""Results query by query, as they are committed. They hold places, and no text."""

from collections.abc import Iterable
from math import fsum
from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

from ragpin.locate.place import Place
from ragpin.measures.names import Part, in_part

DECIMALS = 6

Cause = Literal["split", "below_cut", "cut_off", "wrong_passage", "not_retrieved"]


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
    basis: dict[str, str] = {}
    """For a measure with a label of its own, such as a reference answer, that label's hash."""


class Results(msgspec.Struct):
    inputs: dict[str, Any]
    """The fingerprint: the params and the content hashes that these results come from."""
    libraries: dict[str, str] = {}
    absent: dict[str, str] = {}
    """Families of measures that could not be computed, and why."""
    pending: str = ""
    """The change of chunker that a migration has yet to record."""
    outdated: list[str] = []
    """Queries whose `answer_must_contain` has left their documents."""
    counts: dict[str, int] = {}
    queries: list[QueryResult] = []

    def joined(self, answers: "Results | None") -> "Results":
        """Retrieval results, with those of the answers in the same rows."""
        if answers is None:
            return self
        by_id = {query.id: query for query in answers.queries}
        queries = [
            replace(it, measures=it.measures | by_id[it.id].measures, basis=by_id[it.id].basis)
            if it.id in by_id
            else it
            for it in self.queries
        ]
        inputs, absent = answers.inputs | self.inputs, self.absent | answers.absent
        return replace(self, inputs=inputs, absent=absent, counts=answers.counts, queries=queries)

    def only(self, part: Part | None) -> Self:
        if part is None:
            return self
        queries = [
            replace(
                it,
                measures={
                    name: value for name, value in it.measures.items() if in_part(name, part)
                },
            )
            for it in self.queries
        ]
        inputs = {
            name: it
            for name, it in self.inputs.items()
            if part == "answers" or not name.startswith(("answer", "judge"))
        }
        return replace(self, inputs=inputs, queries=queries)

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
        return (
            _nested(labelled) | self.counts | {name: part for name, part in extras.items() if part}
        )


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
