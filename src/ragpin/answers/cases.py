"""What answerers and judges are given, and what they give back."""

import msgspec

from ragpin.errors import UserError

MOST_UNSCORED = 0.05
# From here up, a judge's score calls an answer good.
GOOD = 0.75


class Case(msgspec.Struct, omit_defaults=True):
    id: str
    query: str
    contexts: list[str]
    answer: str | None = None
    """None where there is none, which is not the same as an empty one."""


class Answer(msgspec.Struct, omit_defaults=True):
    """A committed row."""

    version: int
    id: str
    key: str
    """A hash of all that it was made from."""
    answer: str | None = None
    problem: str = ""


class Score(msgspec.Struct):
    score: float
    reason: str


class Verdict(msgspec.Struct, omit_defaults=True):
    """A committed row. With a `problem` it is unscored: neither 0 nor 1."""

    version: int
    id: str
    key: str
    faithfulness: Score | None = None
    relevance: Score | None = None
    abstained: bool = False
    problem: str = ""
    raw: str = ""


def refuse_if_many_failed(problems: dict[str, str], total: int, what: str) -> None:
    if len(problems) > MOST_UNSCORED * total:
        name, problem = next(iter(problems.items()))
        raise UserError(
            f"{len(problems):,} of {total:,} {what}, which is over {MOST_UNSCORED:.0%}. "
            f"For {name}: {problem}. Valid replies are kept; another run asks only for these."
        )
