"""A sweep's ranking, for people."""

from collections.abc import Iterator

from ragpin.gate.sweep import Point, Sweep
from ragpin.report.blocks import Block, Heading, Paragraph, Table
from ragpin.report.charts import Chart, Dot
from ragpin.report.gate_blocks import change_cells
from ragpin.report.queries import number


def sweep_blocks(sweep: Sweep) -> Iterator[Block]:
    yield Heading(f"Ranked by {sweep.measure} on half of the queries")
    beside = [it for it in ("context.precision", "context.chars") if it in sweep.points[0].means]
    yield Table(
        [
            "#",
            "params",
            "picking",
            "held out",
            "all",
            "against today",
            "95% interval",
            "p",
            *beside,
        ],
        [
            [
                str(at) if point.eligible else "-",
                _name(point),
                *(
                    number(it.get(sweep.measure, 0))
                    for it in (point.picking, point.held_out, point.means)
                ),
                *(change_cells(point.change) if point.params else [""] * 3),
                *(number(point.means[name]) if name in point.means else "" for name in beside),
            ]
            for at, point in enumerate(sweep.points, 1)
        ],
        text_columns=2,
    )
    yield from _conclusion(sweep)


def sweep_page(sweep: Sweep) -> str:
    from ragpin.report.html import page

    dots = [
        Dot(
            it.means["context.chars"],
            it.means["context.recall"],
            _name(it),
            "good" * (at == 1) if it.params else "warning",
            str(at) if it.params else "today",
        )
        for at, it in enumerate(sweep.points, 1)
        if "context.recall" in it.means
    ]
    chart = [[Chart("Context recall against context size in characters", dots)]] if dots else []
    return page("sections.html", title="sweep", sections=[*chart, list(sweep_blocks(sweep))])


def _conclusion(sweep: Sweep) -> Iterator[Block]:
    winner = sweep.points[0]
    if not winner.eligible:
        yield Paragraph("No point meets the floors.", "bad")
    elif not winner.params:
        yield Paragraph("Today's params are the best of these.", "good")
    elif held := winner.confirmation:
        change, interval, _ = change_cells(held)
        found = f"On the {held.queries:,} queries that did not pick it, "
        found += f"{_name(winner)} gives {change} ({interval})"
        if held.significant and held.after > held.before:
            yield Paragraph(f"{found} against today: confirmed.", "good")
        elif held.significant:
            yield Paragraph(f"{found} against today: it is worse.", "warning")
        else:
            yield Paragraph(f"{found} against today: within noise.", "warning")
    if (
        winner.eligible
        and sweep.lead
        and not (sweep.lead.significant and sweep.lead.after > sweep.lead.before)
    ):
        yield Paragraph(f"Its lead over the runner-up, {_name(sweep.points[1])}, is within noise.")


def _name(point: Point) -> str:
    values = (f"{key}={'null' if it is None else it}" for key, it in point.params.items())
    return " ".join(values) or "today's params"
