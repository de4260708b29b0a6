"""What can become of a label.

These outcomes need nobody:

- new, removed: the label has no anchor yet, or the anchor has no label any more.
- unchanged: it has the same document, quote and chunks.
- rechunked: it stayed in its place, but other chunks hold it.
- moved: its sentence is in another document or context, or the quote's markup has changed.
- accepted: a person has pasted one of its candidates into the eval set.

These need a person:

- edited: the text has changed, and there are close matches.
- ambiguous: the text still stands, but no place is clearly the labelled one.
- lost: there is nothing to propose.
"""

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
    """A finding is what the search for one label gave."""

    outcome: Outcome
    places: list[Place] = field(default_factory=list)
    """This holds the label's place or, if a person must decide, the candidates in rank order."""
    reason: str = ""

    @property
    def automatic(self) -> bool:
        return self.outcome not in NEEDS_PERSON

    @property
    def place(self) -> Place | None:
        return self.places[0] if self.places else None


@dataclass(eq=False)
class Resolution:
    """A resolution joins a label, its anchor, its finding, and any decision on it."""

    query_id: str
    query: Query | None
    """A removed label has none."""
    label: Label
    anchor: Anchor | None
    finding: Finding
    key: str
    decided: bool = False
    chosen: Place | None = None

    def decide(self, place: Place | None) -> None:
        """Record a person's choice of a place. None drops the label."""
        self.decided, self.chosen = True, place

    @property
    def place(self) -> Place | None:
        return self.finding.place if self.finding.automatic else self.chosen

    @property
    def open(self) -> bool:
        """Tell whether the label still awaits a decision."""
        return not (self.finding.automatic or self.decided)

    @property
    def dropped(self) -> bool:
        return self.decided and self.chosen is None
