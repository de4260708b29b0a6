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
    """This is the last day that was judged, if the days since have had too few rows."""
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
        return "; ".join([*(f"migration {name}" for name in self.migrations), *pinned])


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
    elif any(reading.z is not None for reading in drift.readings):
        yield Heading(f"No alert on {drift.date}", 1, "good")
    else:
        yield Heading(f"Nothing could be judged on {drift.date}", 1, "warning")
    yield Heading(drift.file)
    yield Table(
        ["measure", "alert", "sample", "value", "30 days before", "z", "reference", "CUSUM"],
        [_reading_row(reading) for reading in drift.readings],
        text_columns=2,
        tones=["bad" if reading.alerts else None for reading in drift.readings],
    )
    if drift.notes:
        yield Bullets(drift.notes)
    for alert in {alert.measure: alert for alert in drift.alerts if alert.lowest}.values():
        yield Heading(f"The day's lowest on {alert.measure}")
        yield Bullets([_low_line(low) for low in alert.lowest])


def _low_line(low: Low) -> str:
    return f"{low.score:.2f} {excerpt(low.query, 120)} {excerpt(low.reason, 300)}"


def _reading_row(reading: Reading) -> list[str]:
    values = (reading.expected, 4), (reading.z, 1), (reading.reference, 4), (reading.cusum, 1)
    cells = ["" if value is None else f"{value:.{digits}f}" for value, digits in values]
    sample, alerts = f"{reading.sample_size:,}", ", ".join(reading.alerts)
    return [reading.measure, alerts, sample, number(reading.value), *cells]


def coverage_blocks(coverage: "Coverage | None") -> Iterator[Block]:
    yield Heading("What the eval set does not cover")
    if coverage is None:
        yield Paragraph("There are too few different production queries to tell.")
        return
    shares = list(coverage.by_day.values())
    text = f"{coverage.share:.1%} of the sample is in uncovered clusters."
    if len(shares) >= 14:
        first, last = sum(shares[:7]) / 7, sum(shares[-7:]) / 7
        text += f" It went from {first:.1%} in the first week to {last:.1%} in the last."
    yield Paragraph(text)
    rows = []
    for cluster in coverage.uncovered[:MOST_CLUSTERS]:
        terms, example = ", ".join(cluster.terms), excerpt("".join(cluster.examples[:1]), 60)
        rows.append([terms, example, f"{cluster.share:.1%}", str(cluster.eval_queries)])
    if rows:
        yield Table(["about", "such as", "traffic", "eval queries"], rows, text_columns=2)
        yield Paragraph("Examples are queued for labelling: ragpin review")


def history_blocks(commits: list[Commit], measures: Sequence[str]) -> Iterator[Block]:
    shown = [name for name in measures if any(name in commit.measures for commit in commits)]
    if not commits:
        yield Paragraph("No commit has results yet.")
        return
    rows = []
    for commit in commits:
        values = (number(commit.measures.get(name)) for name in shown)
        subject = excerpt(commit.subject, 36)
        rows.append([commit.commit, str(commit.date), subject, *values, commit.marks])
    yield Table(["commit", "date", "subject", *shown, ""], rows, text_columns=len(shown) + 4)
