"""What answerers and judges are given, and what they give back."""

from typing import Any, Self

import msgspec

from ragpin.errors import UserError

MOST_UNSCORED = 0.05
# Without a model's key, a change that leaves most answers as they were can still be judged.
MOST_UNASKED = 0.5
# From here up, a judge's score calls an answer good.
GOOD = 0.75


class Case(msgspec.Struct, omit_defaults=True):
    """A query with the contexts that were retrieved for it, and later its answer."""

    id: str
    query: str
    contexts: list[str]
    answer: str | None = None
    """It is None where the answerer gave none, which is not the same as an empty answer."""


class Answer(msgspec.Struct, omit_defaults=True):
    """An answer as it is committed, or the `problem` that kept the answerer from giving one."""

    version: int
    id: str
    key: str
    """The key is a hash of all that the answer was made from."""
    answer: str | None = None
    problem: str = ""


class Score(msgspec.Struct):
    score: float
    reason: str


class Judgement(msgspec.Struct, omit_defaults=True):
    """A judge's scores for one answer. With a `problem` it is unscored: neither 0 nor 1."""

    version: int
    id: str
    key: str
    scores: dict[str, Score] = {}
    """The keys are the names of judged measures."""
    abstained: bool = False
    problem: str = ""
    raw: str = ""

    def row(self) -> dict[str, Any]:
        """Return the judgement as it is stored, with each score as a field of its own."""
        fields = msgspec.to_builtins(self)
        scores = fields.pop("scores", {})
        return fields | scores

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        scores = {name: value for name, value in row.items() if isinstance(value, dict)}
        return msgspec.convert(row | {"scores": scores}, cls)


def refuse_if_many_failed(
    problems: dict[str, str], total: int, what: str, without_model: bool = False
) -> None:
    """Raise an error if too many of `total` calls failed. `problems` says why, by query ID."""
    most = MOST_UNASKED if without_model else MOST_UNSCORED
    if len(problems) > most * total:
        name, problem = next(iter(problems.items()))
        raise UserError(
            f"{len(problems):,} of {total:,} {what}, which is over {most:.0%}. "
            f"For {name}: {problem.rstrip('.')}. "
            "Valid replies are kept; another run asks only for these."
        )
