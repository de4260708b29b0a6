"""Measures by name: FAMILY.NAME, with @k where there is a ranking to cut."""

import re
from typing import Literal, NamedTuple

from ragpin.errors import UserError, choices

RANK_MEASURES = ("success", "recall", "precision", "mrr", "ndcg", "map", "judged")
# A judge scores these in an answer. Each has the question that a person is asked when rating it.
JUDGED = {
    "faithfulness": "Do the contexts support all that the answer says?",
    "relevance": "Does it address the question?",
}
JUDGED_MEASURES = tuple(f"answer.{name}" for name in JUDGED)
FAMILIES = {
    "doc": RANK_MEASURES,
    "chunk": RANK_MEASURES,
    "context": ("recall", "precision", "chars"),
    "answer": ("must_contain", "f1", "overlap", "answered", "abstention", *JUDGED),
}

Part = Literal["retrieval", "answers"]
PARTS: tuple[Part, ...] = ("retrieval", "answers")


def in_part(measure: str, part: Part | None) -> bool:
    """Tell whether a measure belongs to this part of the results. None stands for both parts."""
    return part is None or measure.startswith("answer.") == (part == "answers")


class Measure(NamedTuple):
    family: str
    name: str
    k: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Measure":
        base, at_sign, cut = text.partition("@")
        family, _, name = base.partition(".")
        if name not in FAMILIES.get(family, ()):
            known = (
                f"{family}.{name}{at_sign}{cut}" for family in FAMILIES for name in FAMILIES[family]
            )
            raise UserError(f"{text!r} is not a measure.{choices(text, known)}")
        if at_sign and FAMILIES[family] is not RANK_MEASURES:
            raise UserError(f"{text!r} takes no @k. Write {base}.")
        if at_sign and not re.fullmatch(r"[1-9][0-9]{0,8}", cut):
            raise UserError(f"{text!r} needs a positive whole number after the @, as in {base}@5.")
        return cls(family, name, int(cut) if at_sign else None)
