"""Reading the records of quality over time: drift, coverage and the branch's history."""

import json
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from ragpin.errors import UserError
from ragpin.gate.pin import Pin
from ragpin.labels.evalset import rewrite
from ragpin.measures.names import FAMILIES
from ragpin.monitor.days import day_of, read_days
from ragpin.monitor.drift import Reading, readings, stalled_since, standing
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.project.params import flatten
from ragpin.project.results import decode
from ragpin.project.rows import write_kept
from ragpin.project.watch import Watch
from ragpin.report.watching import Alert, Commit, Drift, Low
from ragpin.text.records import parse_jsonl, read_text
from ragpin.text.tables import JSON_LINES
from ragpin.workflows.workspace import Workspace

if TYPE_CHECKING:
    from ragpin.monitor.coverage import Coverage

LOWEST_SHOWN = 5
COVERAGE_DAYS = 60


def drift(path: Path, watch: Watch | None) -> tuple[Drift, dict[str, list[Reading]]]:
    """Returns each measure's verdict on its latest day that can be judged, and all readings."""
    days = read_days(path)
    if not (every := readings(days)):
        raise UserError(
            f"{path} has no measures. Each record needs a date, a sample_size and some."
        )
    shown, notes = [], []
    for name, series in every.items():
        last, judged = series[-1], standing(series, days)
        reading = judged or last
        if last.date < days[-1].date:
            notes.append(f"{name} has no value since {last.date}.")
        if reading is not last:
            notes.append(f"{name}: on {last.date} {last.note}, so {reading.date} is shown.")
        if judged or reading.date == days[-1].date:
            shown.append(reading)
            if reading.note:
                notes.append(f"{name}: {reading.note}.")
    alerts = [
        Alert(reading.measure, kind, _lowest(reading, path, watch), reading.date)
        for reading in shown
        for kind in reading.alerts
    ]
    dates = [alert.date for alert in alerts] or [reading.date for reading in shown]
    day = max(dates, default=days[-1].date)
    return Drift(str(path), stalled_since(every, days), day, alerts, shown, notes), every


def _lowest(reading: Reading, path: Path, watch: Watch | None) -> list[Low]:
    if watch is None or path.resolve().parent != watch.records.resolve():
        return []
    name, lows = reading.measure, []
    for row in watch.store(path).of(reading.date):
        if name in row.missed:
            lacking = "answer" if name.startswith("answer.") else "hits"
            lows.append(Low(row.query, 0.0, f"The log has no {lacking} for it."))
        elif row.measures.get(name, 1) < 1:
            reason = row.reasons.get(name) or " ".join(row.reasons.values())
            lows.append(Low(row.query, row.measures[name], reason))
    worst: dict[str, Low] = {}
    for low in sorted(lows, key=lambda low: low.score):
        worst.setdefault(low.query, low)
    return list(worst.values())[:LOWEST_SHOWN]


def reset(path: Path, reason: str) -> date:
    """Make the latest day the first of a new reference period."""
    if not reason.strip() or path.suffix not in JSON_LINES:
        raise UserError("A reset needs a --reason, and a JSONL file to be noted in.")
    if not (days := read_days(path)):
        raise UserError(f"{path} has no records to reset.")
    records = parse_jsonl(read_text(path), path)
    last = next(it for it in records if days[-1].date == day_of(it))
    write(path, rewrite(path.read_bytes(), {last.line: last.fields | {"reset": reason.strip()}}))
    return days[-1].date


def coverage(workspace: Workspace, watch: Watch) -> "Coverage | None":
    """Also puts examples of what is uncovered into the queue for labelling."""
    from ragpin.monitor.coverage import coverage as measure
    from ragpin.retrieval.builtin import build_index, search_index
    from ragpin.retrieval.settings import IndexSettings

    store, project = watch.store(watch.production), workspace.project
    traffic = [(day, row.query) for day in store.days()[-COVERAGE_DAYS:] for row in store.of(day)]
    lexical = IndexSettings(language=project.params.index.language)  # free, whatever the retriever

    def search(queries: dict[str, str]) -> object:
        index = build_index(workspace.chunks, lexical, project.embeddings)
        return search_index(index, workspace.chunks, queries, 5, project.embeddings)

    if found := measure(traffic, [query.text for query in workspace.labelled], search):
        rows = (
            {"query": it, "about": cluster.terms}
            for cluster in found.uncovered
            for it in cluster.examples
        )
        write_kept(watch.queue, rows)
    return found


def history(project: Project, revision: str, most: int) -> list[Commit]:
    """The commits that changed results, oldest first, along first parents."""
    git = project.git
    if (tip := git.commit(revision)) is None:
        raise UserError(f"Git does not know the revision {revision!r}. Check the name.")
    paths = map(project.relative, [*project.means.values(), project.baseline, project.migrations])
    log = git.text(
        "log", "--first-parent", "-m", f"--max-count={most}", "--reverse", "--relative",
        "--name-only", "--no-show-signature", "--format=%x00%h %cs %s", tip, "--", *paths,
    )  # fmt: skip
    commits = []
    for entry in (log or "").split("\0")[1:]:
        title, *files = filter(None, entry.split("\n"))
        name, day, subject = [*title.split(" ", 2), ""][:3]
        commit = Commit(
            name,
            date.fromisoformat(day),
            subject,
            {},
            [Path(it).stem for it in files if it.endswith(".md")],
        )
        for path in project.means.values():
            with suppress(ValueError, AttributeError):  # a commit may hold a conflict
                values = flatten(json.loads(git.show(name, path) or b"{}"))
                commit.measures |= {
                    key: it for key, it in values.items() if key.partition(".")[0] in FAMILIES
                }
        if project.relative(project.baseline) in files:
            with suppress(UserError):
                commit.baseline = decode(git.show(name, project.baseline) or b"", Pin, name).reason
        commits.append(commit)
    return commits


def dashboard(workspace: Workspace, watch: Watch, target: Path | None) -> Path:
    """It holds production queries, so by default it goes where Git does not look."""
    from ragpin.report.dashboard import dashboard as page

    project, target = workspace.project, target or watch.private / "dashboard.html"
    if target.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{target} would be overwritten with a page. Name an .html file.")
    files = (path for path in (watch.production, watch.probe) if path.exists())
    series = [drift(path, watch) for path in files if any(day.measures for day in read_days(path))]
    commits = history(project, "HEAD", 50) if project.git.commit("HEAD") else []
    write(target, page(series, coverage(workspace, watch), commits, project.params.gate.measures))
    return target
