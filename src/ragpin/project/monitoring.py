"""Where the records of quality over time are kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ragpin.errors import UserError
from ragpin.formats.jsonl import write_rows
from ragpin.monitor.days import Day, read_days
from ragpin.monitor.store import Store
from ragpin.progress import log
from ragpin.project.layout import Project


@dataclass
class Watch:
    records: Path
    """A folder in Git, with daily aggregates alone."""
    private: Path
    """An ignored folder, with query text."""

    @classmethod
    def of(cls, project: Project) -> "Watch":
        return cls(project.root / "metrics/monitor", project.scratch())

    @property
    def production(self) -> Path:
        return self.records / "production.jsonl"

    @property
    def probe(self) -> Path:
        return self.records / "probe.jsonl"

    @property
    def queue(self) -> Path:
        return self.private / "queue.jsonl"

    def files(self) -> list[Path]:
        if not (found := [path for path in (self.production, self.probe) if path.exists()]):
            raise UserError(
                "There are no daily records yet. Run: ragpin monitor LOG, or ragpin probe"
            )
        return found

    def store(self, records: Path) -> Store:
        """Open the rows behind a file of daily records."""
        return Store(self.private / f"{records.stem}.sqlite")


def update_days(path: Path, fresh: Iterable[Day], partial: bool) -> None:
    """Merge days into the records. `partial` ones may lack rows that another machine has seen."""
    days = {day.date: day for day in read_days(path)} if path.exists() else {}
    for day in fresh:
        old = days.get(day.date, day)
        if partial and day.sample_size < old.sample_size:
            log.warning(
                "%s keeps its record, which has more rows. Feed that day's whole log.", day.date
            )
            continue
        day.reset = day.reset or old.reset
        days[day.date] = day
    write_rows(path, (days[when].row() for when in sorted(days)))
