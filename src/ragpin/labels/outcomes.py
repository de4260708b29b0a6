"""What can become of a label."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from ragpin.labels.evalset import Label, Query
from ragpin.labels.lock import Anchor
from ragpin.locate.place import Place

Outcome = Literal[
    "new", "removed", "unchanged", "rechunked", "moved", "accepted", "edited", "ambiguous", "lost"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
NEEDS_PERSON = ("edited", "ambiguous", "lost")
MOST_CANDIDATES = 9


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
    decided: bool = False
    chosen: Place | None = None

    def decide(self, place: Place | None) -> None:
        """A person's choice; None drops the label."""
        self.decided, self.chosen = True, place

    @property
    def place(self) -> Place | None:
        return self.finding.place if self.finding.automatic else self.chosen

    @property
    def open(self) -> bool:
        return not (self.finding.automatic or self.decided)

    @property
    def dropped(self) -> bool:
        return self.decided and self.chosen is None
