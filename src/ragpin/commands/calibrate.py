"""Checking a judge against people's scores."""

import os
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec

from ragpin.answers.calibration import Agreement, agreement, read_ratings
from ragpin.answers.cases import MOST_UNSCORED
from ragpin.answers.judges import judge_all, judge_identity
from ragpin.answers.settings import JudgeSettings
from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.formats.jsonl import write_rows
from ragpin.measures.names import JUDGED
from ragpin.models.client import Client
from ragpin.project.layout import Project
from ragpin.project.paid_rows import Calibration, read_kept
from ragpin.project.params import check_params
from ragpin.project.stored import VERSION
from ragpin.report.calibration import Calibrated

MOST_DAYS = 30
LARGEST_FALL = 0.05


def calibrate(project: Project | None, path: Path, overrides: dict[str, str]) -> Calibrated:
    """Only a project has a floor and a history, and so only there can it fail."""
    own = msgspec.to_builtins(project.params.judge) if project else {}
    same_kind = overrides.get("kind", own.get("kind")) == own.get("kind")
    settings = check_params(
        {"code": "", "judge": (own if same_kind else {}) | overrides}, "calibrate"
    ).judge
    if settings.kind == "none":
        raise UserError(
            "There is no judge to calibrate. Set judge.kind, or give --judge local or llm."
        )
    rated = read_ratings(path)
    client = Client(settings, "judge", project.replies() if project else Cache(_user_cache()))
    verdicts = judge_all([it.case for it in rated], client, [])
    found = {name: agreement(name, rated, verdicts) for name in JUDGED}
    unscored, abstained = (
        sum(bool(it.problem) for it in verdicts),
        sum(it.abstained for it in verdicts),
    )
    result = Calibrated(judge_identity(settings), found, unscored, abstained, [])
    if unscored > MOST_UNSCORED * len(rated):
        first = next(it.problem for it in verdicts if it.problem)
        result.failures.append(f"{unscored} of {len(rated)} answers are unscored, as when {first}.")
    if project:
        history = read_kept(project.calibrations, Calibration)
        measured = {name: it for name, it in found.items() if it}
        result.failures += _shortfalls(measured, settings, history)
        numbers = {
            name: {"n": it.n, "auc": it.auc, "spearman": it.spearman, "kappa": it.kappa}
            for name, it in measured.items()
        }
        entry = Calibration(VERSION, _today(), result.judge, not result.failures, numbers)
        write_rows(project.calibrations, [*history, entry])
    return result


def calibration_warnings(project: Project) -> Iterator[str]:
    if project.params.judge.kind == "none":
        return
    judge = judge_identity(project.params.judge)
    entries = [it for it in read_kept(project.calibrations, Calibration) if it.judge == judge]
    if not entries:
        yield "The judge is uncalibrated. Check it against people's scores: ragpin calibrate FILE"
    elif not entries[-1].passed:
        yield f"The judge failed its calibration of {entries[-1].date}."
    elif (days := (_today() - entries[-1].date).days) > MOST_DAYS:
        yield f"The judge was last calibrated {days} days ago. Again: ragpin calibrate FILE"


def _shortfalls(
    measured: dict[str, Agreement], settings: JudgeSettings, history: list[Calibration]
) -> Iterator[str]:
    if not measured:
        yield "No answer has both a person's score and the judge's."
    for name, found in measured.items():
        # Against the last check that passed, so that running it twice forgives nothing.
        passed = [
            it
            for it in history
            if it.passed and it.judge == judge_identity(settings) and name in it.measures
        ]
        before = passed[-1].measures[name]["auc"] if passed else None
        if found.auc is None:
            yield f"{name} has no AUC: the file needs answers that people scored 1, and lower ones."
        elif found.auc < settings.min_auc:
            yield f"The AUC of {name} is {found.auc:.3f}, under the floor of {settings.min_auc:g}."
        elif before and found.auc < before - LARGEST_FALL:
            yield f"The AUC of {name} has fallen from {before:.3f} to {found.auc:.3f}."


def _today() -> date:
    return datetime.now(UTC).date()


def _user_cache() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ragpin")
    folder.mkdir(parents=True, exist_ok=True)
    return folder / "replies.sqlite"
