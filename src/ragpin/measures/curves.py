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
    """Of chunks where they can be scored, and otherwise of documents."""
    curves = (
        _curve(scorer, {k: (Measure(family, "recall", k), ContextSettings()) for k in CUTS})
        for family in ("chunk", "doc")
    )
    return next(filter(None, curves), [])


def context_recall_by_size(scorer: Scorer) -> Curve:
    recall = Measure("context", "recall")
    return _curve(scorer, {size: (recall, ContextSettings(None, size)) for size in SIZES})


def _curve(scorer: Scorer, points: dict[int, tuple[Measure, ContextSettings]]) -> Curve:
    """Over the eval set; over the generated queries only where there is nothing else."""
    generated = np.array([truth.generated for truth in scorer.truths])
    counted = generated if generated.all() else ~generated
    values = {x: scorer.values(*point)[counted] for x, point in points.items()}
    defined = {x: column[~np.isnan(column)].tolist() for x, column in values.items()}
    return [(x, mean(column)) for x, column in defined.items() if column]
