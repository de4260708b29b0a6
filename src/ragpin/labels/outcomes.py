"""What can become of a label."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from ragpin.labels.evalset import Label, Query
from ragpin.labels.lock import Anchor
from ragpin.measures.results import Place

Outcome = Literal[
    "new", "removed", "unchanged", "rechunked", "moved", "edited", "ambiguous", "lost"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
NEEDS_PERSON = ("edited", "ambiguous", "lost")


@dataclass
class Finding:
    outcome: Outcome
    places: list[Place] = field(default_factory=list)
    """The label's place; for a person to decide, the candidates, best first."""
    reason: str = ""

    @property
    def automatic(self) -> bool:
        return self.outcome not in NEEDS_PERSON

    @property
    def place(self) -> Place | None:
        return self.places[0] if self.places else None


@dataclass
class Resolution:
    """A label of the eval set or the lock, and what was found for it."""

    query_id: str
    query: Query | None
    label: Label
    anchor: Anchor | None
    finding: Finding
    key: str
