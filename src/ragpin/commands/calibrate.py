"""Checking a judge against people's scores."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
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

LARGEST_FALL = 0.05


def calibrate(project: Project | None, path: Path, overrides: dict[str, str]) -> Calibrated:
    """Judge the answers that people scored, and compare the scores.

    Only a project has a floor for the agreement, and a history in which the result is noted.
    """
    own = msgspec.to_builtins(project.params.judge) if project else {}
    same_kind = overrides.get("kind", own.get("kind")) == own.get("kind")
    judge = own | overrides if same_kind else overrides
    settings = check_params({"code": "", "judge": judge}, "calibrate").judge
    if settings.kind == "none":
        raise UserError(
            "There is no judge to calibrate. Set judge.kind, or give --judge local or llm."
        )
    rated = read_ratings(path)
    client = Client(settings, "judge", project.replies() if project else Cache(_user_cache()))
    judgements = judge_all([answer.case for answer in rated], client, [])
    agreements = {name: agreement(name, rated, judgements) for name in JUDGED}
    problems = [judgement.problem for judgement in judgements if judgement.problem]
    abstained = sum(judgement.abstained for judgement in judgements)
    result = Calibrated(judge_identity(settings), agreements, len(problems), abstained, [])
    if len(problems) > MOST_UNSCORED * len(rated):
        result.failures.append(
            f"{len(problems)} of {len(rated)} answers are unscored, as when {problems[0]}."
        )
    if project:
        history = read_kept(project.calibrations, Calibration)
        measured = {name: found for name, found in agreements.items() if found}
        result.failures += _shortfalls(measured, settings, history)
        numbers = {
            name: {"n": found.n, "auc": found.auc, "spearman": found.spearman, "kappa": found.kappa}
            for name, found in measured.items()
        }
        entry = Calibration(
            VERSION, datetime.now(UTC).date(), result.judge, not result.failures, numbers
        )
        write_rows(project.calibrations, [*history, entry])
    return result


def _shortfalls(
    measured: dict[str, Agreement], settings: JudgeSettings, history: list[Calibration]
) -> Iterator[str]:
    if not measured:
        yield "No answer has both a person's score and the judge's."
    # A fall counts from the last check that passed, so that running it twice forgives nothing.
    passed = [
        entry for entry in history if entry.passed and entry.judge == judge_identity(settings)
    ]
    for name, found in measured.items():
        earlier = [entry.measures[name]["auc"] for entry in passed if name in entry.measures]
        before = earlier[-1] if earlier else None
        if found.auc is None:
            yield f"{name} has no AUC: the file needs answers that people scored 1, and lower ones."
        elif found.auc < settings.min_auc:
            yield f"The AUC of {name} is {found.auc:.3f}, under the floor of {settings.min_auc:g}."
        elif before and found.auc < before - LARGEST_FALL:
            yield f"The AUC of {name} has fallen from {before:.3f} to {found.auc:.3f}."


def _user_cache() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ragpin")
    folder.mkdir(parents=True, exist_ok=True)
    return folder / "replies.sqlite"
