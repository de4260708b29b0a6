"""Quality over time on one page."""

from collections.abc import Sequence
from datetime import date
from statistics import fmean
from typing import TYPE_CHECKING

from ragpin.monitor.drift import Reading
from ragpin.report.blocks import Block, Heading, Paragraph
from ragpin.report.charts import Chart, Dot
from ragpin.report.html import page
from ragpin.report.monitoring import Commit, Drift, coverage_blocks, drift_blocks, history_blocks

if TYPE_CHECKING:
    from ragpin.monitor.coverage import Coverage

ROLLING_DAYS = 7
MOST_DAYS = 180
_LEGEND = Paragraph(
    "Dots are daily values and red ones alerts. The line is the 7-day mean. "
    "The band reaches from the previous 30 days' mean down to where a drop alerts."
)

Section = list[Block | Chart]


def dashboard(
    series: list[tuple[Drift, dict[str, list[Reading]]]],
    coverage: "Coverage | None",
    commits: list[Commit],
    measures: Sequence[str],
) -> str:
    """Return the page. Each of the `series` is a drift report with all readings by measure."""
    sections: list[Section] = []
    for drift, readings in series:
        alerting = {alert.measure for alert in drift.alerts}
        names = sorted(readings, key=lambda name: name not in alerting)
        charts = (_daily(name, readings[name][-MOST_DAYS:]) for name in names)
        sections += [list(drift_blocks(drift)), [*charts, _LEGEND]]
    if not series:
        sections.append(
            [Heading("No daily records yet"), Paragraph("Run ragpin monitor LOG, or ragpin probe.")]
        )
    if coverage:
        shares = coverage.by_day.items()
        dots = [Dot(day.toordinal(), share, f"{day}: {share:.1%}") for day, share in shares]
        chart = Chart("Uncovered share of traffic", dots, _lines(dots), x_label=_day)
        sections.append([*coverage_blocks(coverage), chart])
    sections.append(
        [Heading("Commits"), *history_blocks(commits, measures), *_along_commits(commits, measures)]
    )
    return page("sections.html", title="over time", sections=sections)


def _daily(name: str, readings: list[Reading]) -> Chart:
    dots, band = [], []
    for reading in readings:
        day, remark = reading.date.toordinal(), ", ".join(reading.alerts) or reading.note
        title = f"{reading.date}: {reading.value:.3f} of {reading.sample_size:,} {remark}"
        dots.append(Dot(day, reading.value, title, "bad" if reading.alerts else ""))
        if reading.lowest is not None and reading.expected is not None:
            band.append((float(day), reading.lowest, reading.expected))
    return Chart(name, dots, _lines(dots), band, x_label=_day)


def _lines(dots: list[Dot]) -> dict[str, list[tuple[float, float]]]:
    rolling = [
        (dot.x, fmean(past.y for past in dots if 0 <= dot.x - past.x < ROLLING_DAYS))
        for dot in dots
    ]
    return {"thin": [(dot.x, dot.y) for dot in dots], "mean": rolling}


def _along_commits(commits: list[Commit], measures: Sequence[str]) -> list[Chart]:
    """Chart the first measure that several commits have, and context.recall if it can be."""

    def commit_at(x: float) -> str:
        return commits[int(x)].commit if 0 <= x < len(commits) else ""

    for name in sorted(measures, key=lambda name: name != "context.recall"):
        dots = [
            Dot(x, commit.measures[name], f"{commit.commit} {commit.subject}")
            for x, commit in enumerate(commits)
            if name in commit.measures
        ]
        if len(dots) > 1:
            marks = [(float(x), commit.marks) for x, commit in enumerate(commits) if commit.marks]
            line = {"thin": [(dot.x, dot.y) for dot in dots]}
            title = f"{name} by commit, with migrations and baselines dashed"
            return [Chart(title, dots, line, marks=marks, x_label=commit_at)]
    return []


def _day(ordinal: float) -> str:
    return f"{date.fromordinal(int(ordinal)):%d %b}"
