"""The pinned baseline, which stops a series of small drops."""

import msgspec

from ragpin.gate.rules import Rules
from ragpin.measures.results import Results, means
from ragpin.text.digest import digest

LINEAGE = 20


class Pin(Results, kw_only=True):
    reason: str
    rules: Rules
    replaces: tuple[str, ...] = ()
    """These are the latest pins before it, by which a branch that lags behind is known."""

    @property
    def identity(self) -> str:
        return digest([self.inputs, self.reason, self.rules, self.replaces, means(self.queries)])

    def is_or_replaces(self, other: "Pin") -> bool:
        """Tell whether this pin is the other one, or a later one in its line."""
        return other.identity in (self.identity, *self.replaces)


def pin(results: Results, rules: Rules, reason: str, previous: Pin | None) -> Pin:
    """Return the results as a baseline, without their hits."""
    replaces = (previous.identity, *previous.replaces)[:LINEAGE] if previous else ()
    queries = [msgspec.structs.replace(query, hits=[]) for query in results.queries]
    return Pin(
        results.inputs,
        results.libraries,
        queries=queries,
        reason=reason,
        rules=rules,
        replaces=replaces,
    )
