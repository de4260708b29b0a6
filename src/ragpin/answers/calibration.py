"""How well a judge agrees with people."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ragpin.answers.cases import GOOD, Case, Judgement, Score
from ragpin.errors import UserError
from ragpin.formats.columns import Columns
from ragpin.formats.records import listed
from ragpin.formats.tables import read_rows
from ragpin.measures.arrays import Floats
from ragpin.measures.names import JUDGED

RESAMPLES = 1000
MOST_DISAGREEMENTS = 5

_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Rated(NamedTuple):
    case: Case
    human: dict[str, float]
    group: str
    """Answers in one group are not independent."""


class Disagreement(msgspec.Struct):
    place: str
    query: str
    answer: str
    human: float
    judge: float
    reason: str


class Agreement(msgspec.Struct):
    n: int
    auc: float | None
    spearman: float | None
    kappa: float | None
    intervals: dict[str, tuple[float, float]]
    disagreements: list[Disagreement]


def read_ratings(path: Path) -> list[Rated]:
    rated = []
    aliases = {name: [name] for name in ("query", "contexts", "answer", *JUDGED, "group")}
    for place, _, row in read_rows(path, list(aliases)):
        fields = Columns(row, aliases).fields(row)
        for needed in ("query", "contexts", "answer"):
            if fields.get(needed) is None:
                raise UserError(f"{place}: the field {needed!r} is missing. Add it.")
        human = {
            it: _score(fields[it], place, it) for it in JUDGED if fields.get(it) not in (None, "")
        }
        contexts = [str(it) for it in listed(fields["contexts"], "") if it]
        case = Case(place, str(fields["query"]), contexts, str(fields["answer"]))
        rated += [Rated(case, human, str(fields.get("group") or place))] if human else []
    if not rated:
        raise UserError(f"{path} has no scores. Add a column {' or '.join(JUDGED)}, from 0 to 1.")
    return rated


def _score(value: object, place: str, measure: str) -> float:
    written = str(value).strip().lower().replace(",", ".")
    try:
        score = (
            _WORDS[written]
            if written in _WORDS
            else float(written.rstrip("%")) / (100 if "%" in written else 1)
        )
    except ValueError:
        score = -1
    if not 0 <= score <= 1:
        raise UserError(f"{place}: {measure} is {value!r}. Give a score from 0 to 1, or yes or no.")
    return score


def agreement(measure: str, rated: list[Rated], verdicts: list[Judgement]) -> Agreement | None:
    """Over the answers that both scored. Intervals come from resampling whole groups."""
    both: list[tuple[Rated, Score]] = [
        (it, score)
        for it, verdict in zip(rated, verdicts, strict=True)
        if measure in it.human and (score := verdict.scores.get(measure))
    ]
    if not both:
        return None
    human, judge = np.array([(it.human[measure], score.score) for it, score in both]).T
    group = np.unique([it.group for it, _ in both], return_inverse=True)[1]
    members = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
    draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    samples = [np.concatenate([members[at] for at in draw]) for draw in draws]
    values, intervals = {}, {}
    with warnings.catch_warnings(action="ignore"):  # a statistic is NaN where all scores are alike
        for name, statistic in _STATISTICS.items():
            values[name] = None if np.isnan(value := statistic(human, judge)) else round(value, 4)
            if values[name] is not None:
                resampled = [statistic(human[rows], judge[rows]) for rows in samples]
                low, high = np.nanpercentile(resampled, [2.5, 97.5]).round(4).tolist()
                intervals[name] = low, high
    worst = sorted(both, key=lambda it: -abs(it[0].human[measure] - it[1].score))[
        :MOST_DISAGREEMENTS
    ]
    disagreements = [
        Disagreement(
            it.case.id,
            it.case.query,
            it.case.answer or "",
            it.human[measure],
            score.score,
            score.reason,
        )
        for it, score in worst
        if (it.human[measure] == 1) != (score.score >= GOOD)
    ]
    return Agreement(
        len(both), values["auc"], values["spearman"], values["kappa"], intervals, disagreements
    )


def _auc(human: Floats, judge: Floats) -> float:
    from scipy.stats import rankdata

    good, total = np.sum(human == 1), len(human)
    return float(
        (rankdata(judge)[human == 1].sum() - good * (good + 1) / 2) / (good * (total - good))
    )


def _spearman(human: Floats, judge: Floats) -> float:
    from scipy.stats import rankdata

    return float(np.corrcoef(rankdata(human), rankdata(judge))[0, 1])


def _kappa(human: Floats, judge: Floats) -> float:
    ours, theirs = judge >= GOOD, human == 1
    chance = ours.mean() * theirs.mean() + (1 - ours.mean()) * (1 - theirs.mean())
    return float((np.mean(ours == theirs) - chance) / (1 - chance))


# scikit-learn's checks of each input would make the resampling take half a minute.
_STATISTICS: dict[str, Callable[[Floats, Floats], float]] = {
    "auc": _auc,
    "spearman": _spearman,
    "kappa": _kappa,
}
