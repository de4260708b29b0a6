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
    """This is a labelled passage or document, with the rank of the first hit on it."""

    rank: int | None = None
    cause: Cause | None = None
    """This says why it did not reach the prompt in full."""


class QueryResult(msgspec.Struct, omit_defaults=True):
    id: str
    identity: str
    measures: dict[str, float]
    tags: list[str] = []
    generated: bool = False
    expected: list[Expected] = []
    hits: list[Place] = []
    basis: dict[str, str] = {}
    """This holds the hash of a measure's own label, such as a reference answer, if it has one."""


class Results(msgspec.Struct):
    inputs: dict[str, Any]
    """This is the fingerprint: the params and the content hashes that these results come from."""
    libraries: dict[str, str] = {}
    absent: dict[str, str] = {}
    """These families of measures could not be computed, each for the reason given."""
    pending: str = ""
    """This names the change of chunker that a migration has yet to record."""
    outdated: list[str] = []
    """The `answer_must_contain` of these queries is no longer in their documents."""
    counts: dict[str, int] = {}
    queries: list[QueryResult] = []

    def joined(self, answers: "Results | None") -> "Results":
        """Return these retrieval results, with those of the answers in the same rows."""
        if answers is None:
            return self
        by_id = {query.id: query for query in answers.queries}
        queries = []
        for query in self.queries:
            if other := by_id.get(query.id):
                query = replace(query, measures=query.measures | other.measures, basis=other.basis)
            queries.append(query)
        inputs, absent = answers.inputs | self.inputs, self.absent | answers.absent
        return replace(self, inputs=inputs, absent=absent, counts=answers.counts, queries=queries)

    def only(self, part: Part | None) -> Self:
        """Keep the measures of one part, and the inputs that they depend on."""
        if part is None:
            return self
        queries = []
        for query in self.queries:
            kept = {name: value for name, value in query.measures.items() if in_part(name, part)}
            queries.append(replace(query, measures=kept))
        inputs = {
            name: value
            for name, value in self.inputs.items()
            if part == "answers" or not name.startswith(("answer", "judge"))
        }
        return replace(self, inputs=inputs, queries=queries)

    def summary(self) -> dict[str, Any]:
        """Return the means by family: of the eval set, then of generated queries and of tags."""
        labelled = [query for query in self.queries if not query.generated]
        generated = [query for query in self.queries if query.generated]
        slices: dict[str, list[QueryResult]] = {}
        for query in labelled:
            for tag in query.tags:
                slices.setdefault(tag, []).append(query)
        summary = _nested(labelled) | self.counts
        if generated:
            summary["synthetic"] = _nested(generated)
        if slices:
            summary["slices"] = {tag: _nested(slices[tag]) for tag in sorted(slices)}
        return summary


def _nested(results: list[QueryResult]) -> dict[str, Any]:
    nested: dict[str, Any] = {"queries": len(results)}
    for name, value in sorted(means(results).items()):
        family, _, rest = name.partition(".")
        nested.setdefault(family, {})[rest] = value
    return nested


def means(results: Iterable[QueryResult]) -> dict[str, float]:
    """Return each measure's mean over the queries that define it."""
    columns: dict[str, list[float]] = {}
    for result in results:
        for name, value in result.measures.items():
            columns.setdefault(name, []).append(value)
    return {name: mean(values) for name, values in columns.items()}


def mean(values: list[float]) -> float:
    return round(fsum(values) / len(values), DECIMALS)
