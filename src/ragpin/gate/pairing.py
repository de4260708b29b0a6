"""Matching the queries of two results."""

from collections import defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from ragpin.measures.results import QueryResult

Pair = tuple[QueryResult, QueryResult]


@dataclass
class Pairing:
    pairs: list[Pair]
    added: list[QueryResult]
    removed: list[QueryResult]
    relabelled: list[QueryResult]
    """As the reference has them."""

    @classmethod
    def of(cls, before: list[QueryResult], after: list[QueryResult]) -> "Pairing":
        now = {query.id: query for query in after}
        kept = [(old, now[old.id]) for old in before if old.id in now]
        known = {query.id for query in before}
        return cls(
            [
                (old, _still_comparable(old, new))
                for old, new in kept
                if old.identity == new.identity
            ],
            [query for query in after if query.id not in known],
            [query for query in before if query.id not in now],
            [old for old, new in kept if old.identity != new.identity],
        )

    @property
    def reworded(self) -> list[QueryResult]:
        """Still paired, except on a measure whose expected answer changed."""
        return [old for old, new in self.pairs if _reworded(old, new)]

    def with_losses_as_zero(self) -> list[Pair]:
        pairs = [
            (old, replace(new, measures=dict.fromkeys(_reworded(old, new), 0.0) | new.measures))
            for old, new in self.pairs
        ]
        return pairs + [
            (old, replace(old, measures=dict.fromkeys(old.measures, 0.0)))
            for old in self.removed + self.relabelled
        ]


def _reworded(old: QueryResult, new: QueryResult) -> list[str]:
    answered = not new.measures.keys().isdisjoint(("answer.answered", "answer.abstention"))
    return [name for name, it in old.basis.items() if answered and new.basis.get(name) != it]


def _still_comparable(old: QueryResult, new: QueryResult) -> QueryResult:
    if not (changed := _reworded(old, new)):
        return new
    return replace(
        new, measures={name: it for name, it in new.measures.items() if name not in changed}
    )


def by_tag(pairs: list[Pair]) -> dict[str, list[Pair]]:
    """A tag holds the queries that the reference gave it, so retagging hides nothing."""
    known = {tag for old, _ in pairs for tag in old.tags}
    slices = defaultdict[str, list[Pair]](list)
    for old, new in pairs:
        for tag in {*old.tags, *(tag for tag in new.tags if tag not in known)}:
            slices[tag].append((old, new))
    return dict(sorted(slices.items()))


def columns(pairs: list[Pair], measure: str) -> tuple[list[float], list[float]]:
    """The measure before and after, for the pairs that have both."""
    both = [pair for pair in pairs if measure in pair[0].measures and measure in pair[1].measures]
    return [old.measures[measure] for old, _ in both], [new.measures[measure] for _, new in both]
