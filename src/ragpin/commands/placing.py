"""Placing a change's labels by way of its base, as the gate, CI and `migrate` all do."""

from typing import NamedTuple

from ragpin.commands.base import Base
from ragpin.labels.migration import Migration
from ragpin.labels.outcomes import Resolution
from ragpin.labels.pasting import ask_about
from ragpin.labels.travel import by_way_of, inherited_doubts
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.project.label_lock import read_lock
from ragpin.report.decisions import DecisionView
from ragpin.report.labels import decision_views
from ragpin.text.wording import some


class Placing(NamedTuple):
    migration: Migration
    """This migration leads from the base to the change."""
    inherited: set[str]
    """The queries with a label that is open on the base too. They are no fault of this change."""

    @property
    def undecided(self) -> list[Resolution]:
        return [
            resolution
            for resolution in self.migration.undecided
            if resolution.query_id not in self.inherited
        ]

    def decisions(self, with_text: bool) -> list[DecisionView]:
        return decision_views(self.migration, self.undecided, with_text)

    def lines(self) -> list[str]:
        """List the labels that were placed without a person, for the report."""
        lines = []
        for outcome in ("new", "moved", "accepted", "rechunked"):
            found = [
                resolution
                for resolution in self.migration.resolutions
                if resolution.finding.outcome == outcome
            ]
            if found:
                names = some(dict.fromkeys(resolution.query_id for resolution in found), 10)
                lines.append(f"Labels, {outcome} ({len(found):,}): {names}")
        return lines


def place_labels(base: Base) -> Placing:
    project, resolver = base.head.project, resolver_of(base.head)
    direct = Migration(resolver, project.labelled, read_lock(project), project.params.chunk)
    if base.migration is None:
        return Placing(direct, set())
    migration = by_way_of(base.migration, direct)
    # Once this change is merged, the lock is all that there is to go by.
    for resolution, _ in migration.disagreements(direct):
        if not resolution.open:
            reason = "after this change, the lock would no longer lead to it."
            ask_about(resolver.pages, resolution, reason)
    return Placing(migration, inherited_doubts(base.migration, migration))
