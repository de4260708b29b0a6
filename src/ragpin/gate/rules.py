"""The `gate` params."""

from typing import Annotated

import msgspec

from ragpin.measures.names import JUDGED_MEASURES, Part, in_part

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

DEFAULT_MEASURES = (
    "doc.recall@5",
    "doc.mrr@10",
    "chunk.recall@5",
    "chunk.mrr@10",
    "context.recall",
    "answer.must_contain",
    *JUDGED_MEASURES,
)


class Rules(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    measures: tuple[str, ...] = DEFAULT_MEASURES
    max_drop: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.05
    floors: dict[str, Share] = {}

    def only(self, part: Part | None) -> "Rules":
        """Return the rules for retrieval or for answers, or all of them for None."""
        measures = tuple(name for name in self.measures if in_part(name, part))
        floors = {name: floor for name, floor in self.floors.items() if in_part(name, part)}
        return Rules(measures, self.max_drop, floors)

    def stricter(self, other: "Rules") -> "Rules":
        """Return rules with the measures of both, the lower limit and the higher floors."""
        floors = {
            name: max(self.floors.get(name, 0), other.floors.get(name, 0))
            for name in self.floors | other.floors
        }
        measures = tuple(dict.fromkeys([*self.measures, *other.measures]))
        return Rules(measures, min(self.max_drop, other.max_drop), floors)


class GateSettings(Rules, frozen=True):
    base: str = "main"
    """This is the revision to compare with when a command names none."""

    @property
    def rules(self) -> Rules:
        return Rules(self.measures, self.max_drop, self.floors)
