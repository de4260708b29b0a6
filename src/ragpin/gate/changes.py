"""How one measure moved over a set of paired queries."""

from typing import Literal

import msgspec

from ragpin.gate.pairing import Pair, columns
from ragpin.measures.results import DECIMALS, mean
from ragpin.measures.statistics import ALPHA, paired_t

Status = Literal["ok", "warning", "failed", "not gated"]

EVAL_SET = "eval set"
GENERATED = "generated"

# Values are stored rounded, which must not tip a drop of exactly the limit over it.
ROUNDING = 10.0**-DECIMALS


class Change(msgspec.Struct):
    """A change has a measure's mean before and after, and the paired t-test of the difference."""

    measure: str
    scope: str
    """This names the queries: the eval set, the generated ones, or a tag."""
    queries: int
    before: float
    after: float
    relative: float | None
    interval: tuple[float, float] | None
    p: float | None
    status: Status = "not gated"

    @property
    def name(self) -> str:
        return self.measure if self.scope == EVAL_SET else f"{self.measure} ({self.scope})"

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p < ALPHA

    def fell_past(self, max_drop: float) -> bool:
        """Tell whether it fell by more than this share: 0.05 lets 0.80 fall to 0.76."""
        return self.after < self.before * (1 - max_drop) - ROUNDING

    def apply_rule(self, max_drop: float, needs_significance: bool = False) -> None:
        """Fail a drop past the limit, and warn of a smaller one that is more than noise."""
        if self.fell_past(max_drop) and (self.significant or not needs_significance):
            self.status = "failed"
        else:
            self.status = "warning" if self.after < self.before and self.significant else "ok"


def change_in(measure: str, scope: str, pairs: list[Pair]) -> Change | None:
    """Return how the measure moved over the pairs that have it, or None if none has."""
    before, after = columns(pairs, measure)
    return change_between(measure, scope, before, after) if before else None


def change_between(measure: str, scope: str, before: list[float], after: list[float]) -> Change:
    old, new, test = mean(before), mean(after), paired_t(before, after)
    relative = (new - old) / old if old else None
    interval, p = ((test.low, test.high), test.p) if test else (None, None)
    return Change(measure, scope, len(before), old, new, relative, interval, p)
