"""A sweep's ranking, for people."""

from collections.abc import Iterator

from ragpin.gate.sweep import Point, Sweep
from ragpin.report.blocks import Block, Heading, Paragraph, Table
from ragpin.report.charts import Chart, Dot
from ragpin.report.gate_blocks import change_cells
from ragpin.report.queries import number


def sweep_blocks(sweep: Sweep) -> Iterator[Block]:
    yield Heading(f"Ranked by {sweep.measure} on half of the queries")
    known = sweep.points[0].means
    beside = [name for name in ("context.precision", "context.chars") if name in known]
    rows = []
    for rank, point in enumerate(sweep.points, 1):
        row = [str(rank) if point.eligible else "-", _name(point)]
        for means in (point.picking, point.held_out, point.means):
            row.append(number(means.get(sweep.measure, 0)))
        row += change_cells(point.change) if point.params else ["", "", ""]
        rows.append(row + [number(point.means.get(name)) for name in beside])
    header = ["#", "params", "picking", "held out", "all", "against today", "95% interval", "p"]
    yield Table(header + beside, rows, text_columns=2)
    yield from _conclusion(sweep)


def sweep_page(sweep: Sweep) -> str:
    from ragpin.report.html import page

    dots = []
    for rank, point in enumerate(sweep.points, 1):
        if "context.recall" in point.means:
            style, label = "good" if rank == 1 else "", str(rank)
            if not point.params:
                style, label = "warning", "today"
            size, recall = point.means["context.chars"], point.means["context.recall"]
            dots.append(Dot(size, recall, _name(point), style, label))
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
    lead = sweep.lead
    if winner.eligible and lead and not (lead.significant and lead.after > lead.before):
        yield Paragraph(f"Its lead over the runner-up, {_name(sweep.points[1])}, is within noise.")


def _name(point: Point) -> str:
    values = (f"{key}={'null' if value is None else value}" for key, value in point.params.items())
    return " ".join(values) or "today's params"
