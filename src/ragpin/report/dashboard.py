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
    sections: list[Section] = []
    for drift, every in series:
        alerting = {alert.measure for alert in drift.alerts}
        charts = (
            _daily(name, every[name][-MOST_DAYS:])
            for name in sorted(every, key=lambda it: it not in alerting)
        )
        sections += [list(drift_blocks(drift)), [*charts, _LEGEND]]
    if not series:
        sections.append(
            [Heading("No daily records yet"), Paragraph("Run ragpin monitor LOG, or ragpin probe.")]
        )
    if coverage:
        dots = [Dot(day.toordinal(), it, f"{day}: {it:.1%}") for day, it in coverage.by_day.items()]
        chart = Chart("Uncovered share of traffic", dots, _lines(dots), x_label=_day)
        sections.append([*coverage_blocks(coverage), chart])
    sections.append(
        [Heading("Commits"), *history_blocks(commits, measures), *_along_commits(commits, measures)]
    )
    return page("sections.html", title="over time", sections=sections)


def _daily(name: str, readings: list[Reading]) -> Chart:
    dots = [
        Dot(
            it.date.toordinal(),
            it.value,
            f"{it.date}: {it.value:.3f} of {it.sample_size:,} {', '.join(it.alerts) or it.note}",
            "bad" * bool(it.alerts),
        )
        for it in readings
    ]
    band = [
        (float(it.date.toordinal()), it.lowest, it.expected)
        for it in readings
        if it.lowest is not None and it.expected is not None
    ]
    return Chart(name, dots, _lines(dots), band, x_label=_day)


def _lines(dots: list[Dot]) -> dict[str, list[tuple[float, float]]]:
    rolling = [
        (dot.x, fmean(it.y for it in dots if 0 <= dot.x - it.x < ROLLING_DAYS)) for dot in dots
    ]
    return {"thin": [(dot.x, dot.y) for dot in dots], "mean": rolling}


def _along_commits(commits: list[Commit], measures: Sequence[str]) -> list[Chart]:
    charts = []
    for name in sorted(measures, key=lambda name: name != "context.recall"):
        dots = [
            Dot(at, it.measures[name], f"{it.commit} {it.subject}")
            for at, it in enumerate(commits)
            if name in it.measures
        ]
        if len(dots) > 1:
            marks = [(float(at), it.marks) for at, it in enumerate(commits) if it.marks]
            line = {"thin": [(dot.x, dot.y) for dot in dots]}
            title = f"{name} by commit, with migrations and baselines dashed"
            charts.append(
                Chart(
                    title,
                    dots,
                    line,
                    marks=marks,
                    x_label=lambda at: commits[int(at)].commit if 0 <= at < len(commits) else "",
                )
            )
    return charts[:1]


def _day(ordinal: float) -> str:
    return f"{date.fromordinal(int(ordinal)):%d %b}"
