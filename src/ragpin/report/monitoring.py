"""Quality over time, for people and for scripts."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

import msgspec

from ragpin.monitor.drift import Reading
from ragpin.report.blocks import Block, Bullets, Heading, Paragraph, Table
from ragpin.report.queries import number
from ragpin.text.wording import count, excerpt

if TYPE_CHECKING:
    from ragpin.monitor.coverage import Coverage

MOST_CLUSTERS = 5


class Monitored(msgspec.Struct):
    rows: int
    added: int
    days: int
    bad_rows: int
    bad_examples: list[str]


class Low(msgspec.Struct):
    query: str
    score: float
    reason: str


class Alert(msgspec.Struct):
    measure: str
    kind: str
    lowest: list[Low]
    date: date


class Drift(msgspec.Struct):
    file: str
    stalled_since: date | None
    """The last day that was judged, where the days since have had too few rows."""
    date: date
    alerts: list[Alert]
    readings: list[Reading]
    notes: list[str]


class Commit(msgspec.Struct):
    commit: str
    date: date
    subject: str
    measures: dict[str, float]
    migrations: list[str]
    baseline: str | None = None

    @property
    def marks(self) -> str:
        pinned = [f"baseline: {excerpt(self.baseline, 50)}"] if self.baseline else []
        return "; ".join([*(f"migration {it}" for it in self.migrations), *pinned])


def monitored_blocks(done: Monitored) -> Iterator[Block]:
    yield Paragraph(
        f"Read {count(done.rows, 'row')}. "
        f"{done.added:,} joined the sample, over {count(done.days, 'day')}."
    )
    if done.bad_rows:
        yield Heading(f"Skipped {count(done.bad_rows, 'bad row')}", 2, "warning")
        yield Bullets(done.bad_examples)


def drift_blocks(drift: Drift) -> Iterator[Block]:
    if drift.alerts:
        yield Heading(f"ALERT on {drift.date}", 1, "bad")
    elif drift.stalled_since:
        yield Heading(f"Nothing could be judged since {drift.stalled_since}", 1, "bad")
        yield Paragraph(
            "The days since have too few scored rows. Check that the log is whole, "
            "or raise monitor.sample."
        )
    elif any(it.z is not None for it in drift.readings):
        yield Heading(f"No alert on {drift.date}", 1, "good")
    else:
        yield Heading(f"Nothing could be judged on {drift.date}", 1, "warning")
    yield Heading(drift.file)
    yield Table(
        ["measure", "alert", "sample", "value", "30 days before", "z", "reference", "CUSUM"],
        [
            [it.measure, ", ".join(it.alerts), f"{it.sample_size:,}", number(it.value), *_cells(it)]
            for it in drift.readings
        ],
        text_columns=2,
        tones=["bad" if it.alerts else None for it in drift.readings],
    )
    if drift.notes:
        yield Bullets(drift.notes)
    for alert in {alert.measure: alert for alert in drift.alerts if alert.lowest}.values():
        yield Heading(f"The day's lowest on {alert.measure}")
        yield Bullets(
            [
                f"{it.score:.2f} {excerpt(it.query, 120)} {excerpt(it.reason, 300)}"
                for it in alert.lowest
            ]
        )


def _cells(reading: Reading) -> list[str]:
    values = (reading.expected, 4), (reading.z, 1), (reading.reference, 4), (reading.cusum, 1)
    return ["" if value is None else f"{value:.{digits}f}" for value, digits in values]


def coverage_blocks(coverage: "Coverage | None") -> Iterator[Block]:
    yield Heading("What the eval set does not cover")
    if coverage is None:
        yield Paragraph("There are too few different production queries to tell.")
        return
    shares = list(coverage.by_day.values())
    weeks = [sum(week) / len(week) for week in (shares[:7], shares[-7:])]
    moved = f" It went from {weeks[0]:.1%} in the first week to {weeks[1]:.1%} in the last."
    yield Paragraph(
        f"{coverage.share:.1%} of the sample is in uncovered clusters.{moved * (len(shares) >= 14)}"
    )
    if clusters := coverage.uncovered[:MOST_CLUSTERS]:
        rows = [
            [
                ", ".join(it.terms),
                excerpt("".join(it.examples[:1]), 60),
                f"{it.share:.1%}",
                str(it.eval_queries),
            ]
            for it in clusters
        ]
        yield Table(["about", "such as", "traffic", "eval queries"], rows, text_columns=2)
        yield Paragraph("Examples are queued for labelling: ragpin review")


def history_blocks(commits: list[Commit], measures: Sequence[str]) -> Iterator[Block]:
    shown = [name for name in measures if any(name in it.measures for it in commits)]
    if not commits:
        yield Paragraph("No commit has results yet.")
        return
    yield Table(
        ["commit", "date", "subject", *shown, ""],
        [
            [
                it.commit,
                str(it.date),
                excerpt(it.subject, 36),
                *(number(it.measures[name]) if name in it.measures else "" for name in shown),
                it.marks,
            ]
            for it in commits
        ],
        text_columns=len(shown) + 4,
    )
