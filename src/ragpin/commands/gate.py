"""The gate: the change's results against its base and the baseline."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ragpin.commands.base import Base, base_of
from ragpin.commands.differences import what_changed
from ragpin.errors import UserError
from ragpin.gate.verdict import Reference, decide
from ragpin.measures.names import Part
from ragpin.measures.results import Results
from ragpin.pipeline.lookups import current_results, refuse_if_pending, texts_for
from ragpin.pipeline.runner import Runner
from ragpin.project.layout import Project
from ragpin.project.paid_rows import Calibration, read_kept
from ragpin.project.results import read_pin
from ragpin.report.gate import GateReport, cannot_judge, gate_report
from ragpin.text.wording import count, some

if TYPE_CHECKING:
    from ragpin.commands.placing import Placing

MOST_DAYS_UNCALIBRATED = 30


def gate(
    runner: Runner, revision: str | None, with_text: bool = True, part: Part | None = None
) -> GateReport:
    """Judge the results in the workspace. Whatever stands in the way is a verdict too."""
    try:
        with base_of(runner, revision) as base:
            current = current_results(runner, with_answers=part != "retrieval")
            placing = None
            if base.corpus_change:
                from ragpin.commands.placing import place_labels

                if (placing := place_labels(base)).undecided:
                    return needs_decisions(placing, with_text, part)
            before = base.results("retrieval")
            if before and part != "retrieval":
                before = before.joined(base.results("answers"))
            return judge(base, before, current, placing, with_text, part)
    except UserError as error:
        return replace(cannot_judge(str(error)), part=part)


def judge(
    base: Base,
    before: Results | None,
    current: Results,
    placing: "Placing | None",
    with_text: bool,
    part: Part | None,
) -> GateReport:
    """Report on the `current` results. `before` is the base's."""
    project = base.head.project
    refuse_if_pending(current)
    pinned = read_pin(project)
    pin_changed = base.pin is None or not base.pin.is_or_replaces(pinned)
    left_out = (placing.inherited if placing else set()) - {query.id for query in current.queries}
    if left_out:
        kept = [query for query in pinned.queries if query.id not in left_out]
        pinned = replace(pinned, queries=kept)
    rules = base.runner.project.params.gate.rules if base.runner else None
    reference = Reference(base.name, before, pin_changed, base.corpus_change, rules)
    verdict = decide(current, project.params.gate.rules, pinned, reference, part)
    verdict.notes[:0] = dict.fromkeys(base.notes)
    if left_out:
        verdict.warnings.append(
            f"Labels of {some(sorted(left_out), 20)} already await a decision on {base.name}, so "
            "those queries are left out. To decide: ragpin migrate"
        )
    if part != "retrieval":
        verdict.warnings += [*project.params.self_judging(), *_calibration_warnings(project)]
    shown = current.only(part)
    changed = what_changed(base, verdict, shown)
    if placing:
        changed += placing.lines()
    report = gate_report(verdict, shown, texts_for(base.head, shown, with_text), changed)
    return replace(report, part=part)


def needs_decisions(placing: "Placing", with_text: bool, part: Part | None) -> GateReport:
    decisions = placing.decisions(with_text)
    obstacle = (
        f"{count(len(placing.undecided), 'label')} cannot be placed without a decision. Paste each "
        f"line below into the eval set in place of its query's, or run: ragpin migrate"
    )
    return replace(cannot_judge(obstacle), part=part, decisions=decisions)


def _calibration_warnings(project: Project) -> Iterator[str]:
    """Yield a warning if the judge's last calibration is missing, failed or old."""
    if project.params.judge.kind == "none":
        return
    from ragpin.answers.judges import judge_identity

    judge = judge_identity(project.params.judge)
    entries = [row for row in read_kept(project.calibrations, Calibration) if row.judge == judge]
    if not entries:
        yield "The judge is uncalibrated. Check it against people's scores: ragpin calibrate FILE"
    elif not entries[-1].passed:
        yield f"The judge failed its calibration of {entries[-1].date}."
    elif (days := (datetime.now(UTC).date() - entries[-1].date).days) > MOST_DAYS_UNCALIBRATED:
        yield f"The judge was last calibrated {days} days ago. Again: ragpin calibrate FILE"
