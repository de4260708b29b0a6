"""Matching the queries of two results, so that a mean moves only when the results do.

Two queries are a pair when they have the same ID and the same identity, which hashes the question
and its relevant labels' keys and grades. A label keeps its key when it is re-anchored, so an edit
to a document does not break the pair. A query with the same ID and another identity is
*relabelled*. One whose expected answer changed is *reworded*: it stays a pair, but not on the
measures that read that answer.
"""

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
    """Removed and relabelled queries are given as the reference has them."""

    @classmethod
    def of(cls, before: list[QueryResult], after: list[QueryResult]) -> "Pairing":
        now = {query.id: query for query in after}
        kept = [(old, now[old.id]) for old in before if old.id in now]
        known = {query.id for query in before}
        same = [(old, new) for old, new in kept if old.identity == new.identity]
        return cls(
            [(old, _still_comparable(old, new)) for old, new in same],
            [query for query in after if query.id not in known],
            [query for query in before if query.id not in now],
            [old for old, new in kept if old.identity != new.identity],
        )

    @property
    def reworded(self) -> list[QueryResult]:
        """Return the paired queries whose expected answer changed."""
        return [old for old, new in self.pairs if _reworded(old, new)]

    @property
    def lost(self) -> int:
        """Count the queries that were removed, relabelled or reworded."""
        return len(self.removed) + len(self.relabelled) + len(self.reworded)

    def with_losses_as_zero(self) -> list[Pair]:
        """Return the pairs as if all that was removed, relabelled or reworded now scored 0."""
        pairs = [
            (old, replace(new, measures=dict.fromkeys(_reworded(old, new), 0.0) | new.measures))
            for old, new in self.pairs
        ]
        return pairs + [
            (old, replace(old, measures=dict.fromkeys(old.measures, 0.0)))
            for old in self.removed + self.relabelled
        ]


def _reworded(old: QueryResult, new: QueryResult) -> list[str]:
    """Return the measures whose expected answer changed. Without an answer, that is unknown."""
    has_answer = not new.measures.keys().isdisjoint(("answer.answered", "answer.abstention"))
    return [name for name in old.basis if has_answer and new.basis.get(name) != old.basis[name]]


def _still_comparable(old: QueryResult, new: QueryResult) -> QueryResult:
    if not (changed := _reworded(old, new)):
        return new
    kept = {name: value for name, value in new.measures.items() if name not in changed}
    return replace(new, measures=kept)


def by_tag(pairs: list[Pair]) -> dict[str, list[Pair]]:
    """Group the pairs by tag. A known tag keeps its old queries, so retagging hides nothing."""
    known = {tag for old, _ in pairs for tag in old.tags}
    slices = defaultdict[str, list[Pair]](list)
    for old, new in pairs:
        for tag in {*old.tags, *(tag for tag in new.tags if tag not in known)}:
            slices[tag].append((old, new))
    return dict(sorted(slices.items()))


def columns(pairs: list[Pair], measure: str) -> tuple[list[float], list[float]]:
    """Return the measure's values before and after, for the pairs that have both."""
    both = [pair for pair in pairs if measure in pair[0].measures and measure in pair[1].measures]
    return [old.measures[measure] for old, _ in both], [new.measures[measure] for _, new in both]
