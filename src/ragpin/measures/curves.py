"""How recall grows with what the prompt takes."""

import numpy as np

from ragpin.measures.names import Measure
from ragpin.measures.results import mean
from ragpin.measures.scorer import Scorer
from ragpin.measures.settings import ContextSettings

CUTS = (1, 2, 3, 5, 10, 20, 50, 100)
SIZES = (250, 500, 1000, 2000, 4000, 8000, 16000)

Curve = list[tuple[int, float]]


def recall_by_k(scorer: Scorer) -> Curve:
    """Return the recall of chunks at each cut or, where those cannot be scored, of documents."""
    for family in ("chunk", "doc"):
        points = {k: (Measure(family, "recall", k), ContextSettings()) for k in CUTS}
        if curve := _curve(scorer, points):
            return curve
    return []


def context_recall_by_size(scorer: Scorer) -> Curve:
    recall = Measure("context", "recall")
    return _curve(scorer, {size: (recall, ContextSettings(None, size)) for size in SIZES})


def _curve(scorer: Scorer, points: dict[int, tuple[Measure, ContextSettings]]) -> Curve:
    """Average over the eval set, or over the generated queries if there are no others."""
    generated = np.array([truth.generated for truth in scorer.truths])
    counted = generated if generated.all() else ~generated
    values = {limit: scorer.values(*point)[counted] for limit, point in points.items()}
    defined = {limit: column[~np.isnan(column)].tolist() for limit, column in values.items()}
    return [(limit, mean(column)) for limit, column in defined.items() if column]
