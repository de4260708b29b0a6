"""How well a judge agrees with people."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ragpin.answers.cases import GOOD, Case, Judgement
from ragpin.errors import UserError
from ragpin.formats.columns import Columns
from ragpin.formats.records import listed
from ragpin.formats.tables import read_rows
from ragpin.measures.arrays import Floats
from ragpin.measures.names import JUDGED
from ragpin.text.wording import excerpt

RESAMPLES = 1000
MOST_DISAGREEMENTS = 5

_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Rated(NamedTuple):
    """An answer with people's scores, by measure."""

    case: Case
    human: dict[str, float]
    group: str
    """Answers in one group are not independent."""


class ScorePair(msgspec.Struct):
    """What people and the judge gave one answer, and the judge's reason."""

    place: str
    query: str
    answer: str
    human: float
    judge: float
    reason: str


class Agreement(msgspec.Struct):
    """How one measure agrees over `n` answers. Each statistic has a 95% interval."""

    n: int
    auc: float | None
    spearman: float | None
    kappa: float | None
    intervals: dict[str, tuple[float, float]]
    disagreements: list[ScorePair]


def read_ratings(path: Path) -> list[Rated]:
    """Return the answers of a file to which people gave at least one score."""
    rated = []
    aliases = {name: [name] for name in ("query", "contexts", "answer", *JUDGED, "group")}
    for place, _, row in read_rows(path, list(aliases)):
        fields = Columns(row, aliases).fields(row)
        for needed in ("query", "contexts", "answer"):
            if fields.get(needed) is None:
                raise UserError(f"{place}: the field {needed!r} is missing. Add it.")
        scored = [measure for measure in JUDGED if fields.get(measure) not in (None, "")]
        if not scored:
            continue
        human = {measure: _score(fields[measure], place, measure) for measure in scored}
        query, answer = (_text(fields[name], place, f"the {name}") for name in ("query", "answer"))
        cells = listed(fields["contexts"], "")
        contexts = [_text(cell, place, "a context") for cell in cells if cell]
        group = _text(fields.get("group") or place, place, "the group")
        rated.append(Rated(Case(place, query, contexts, answer), human, group))
    if not rated:
        raise UserError(f"{path} has no scores. Add a column {' or '.join(JUDGED)}, from 0 to 1.")
    return rated


def _text(value: object, place: str, what: str) -> str:
    if isinstance(value, list | dict):
        raise UserError(
            f"{place}: {what} is not text: {excerpt(repr(value))}. Give it as a string."
        )
    return str(value)


def _score(value: object, place: str, measure: str) -> float:
    written = str(value).strip().lower().replace(",", ".")
    if written in _WORDS:
        return _WORDS[written]
    try:
        score = float(written.rstrip("%")) / (100 if "%" in written else 1)
    except ValueError:
        score = -1
    if not 0 <= score <= 1:
        raise UserError(f"{place}: {measure} is {value!r}. Give a score from 0 to 1, or yes or no.")
    return score


def agreement(measure: str, rated: list[Rated], judgements: list[Judgement]) -> Agreement | None:
    """Compare people and the judge over the answers that both scored, if there are any."""
    pairs, groups = [], []
    for (case, ratings, group), judgement in zip(rated, judgements, strict=True):
        if measure in ratings and (judged := judgement.scores.get(measure)):
            about = case.id, case.query, case.answer or ""
            pairs.append(ScorePair(*about, ratings[measure], judged.score, judged.reason))
            groups.append(group)
    if not pairs:
        return None
    human, judge = np.array([(pair.human, pair.judge) for pair in pairs]).T
    values, intervals, samples = {}, {}, _resample(groups)
    with warnings.catch_warnings(action="ignore"):  # a statistic is NaN where all scores are alike
        for name, statistic in _STATISTICS.items():
            value = statistic(human, judge)
            values[name] = None if np.isnan(value) else round(value, 4)
            if values[name] is not None:
                resampled = [statistic(human[rows], judge[rows]) for rows in samples]
                low, high = np.nanpercentile(resampled, [2.5, 97.5]).round(4).tolist()
                intervals[name] = low, high
    widest = sorted(pairs, key=lambda pair: -abs(pair.human - pair.judge))[:MOST_DISAGREEMENTS]
    disagreements = [pair for pair in widest if (pair.human == 1) != (pair.judge >= GOOD)]
    return Agreement(len(pairs), intervals=intervals, disagreements=disagreements, **values)


def _resample(groups: list[str]) -> list[np.ndarray]:
    """Return the rows of each bootstrap sample, for which whole groups are drawn."""
    group_of = np.unique(groups, return_inverse=True)[1]
    members = np.split(np.argsort(group_of, kind="stable"), np.cumsum(np.bincount(group_of))[:-1])
    draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    return [np.concatenate([members[group] for group in draw]) for draw in draws]


def _auc(human: Floats, judge: Floats) -> float:
    from scipy.stats import rankdata

    good, total = np.sum(human == 1), len(human)
    pairs_in_order = rankdata(judge)[human == 1].sum() - good * (good + 1) / 2
    return float(pairs_in_order / (good * (total - good)))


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
