"""The local judge against people: python -m benchmarks.local_judge MTRAG/answers.jsonl CACHE

Each group's answers are scored with the model's weight that is best on all the other groups.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from ragpin.answers.calibration import read_ratings
from ragpin.answers.local import MODEL_WEIGHT, faithfulness, weigh_claims
from ragpin.formats.cache import Cache

WEIGHTS = sorted({0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, MODEL_WEIGHT})

if __name__ == "__main__":
    rated = read_ratings(Path(sys.argv[1]))
    claims = weigh_claims([it.case for it in rated], None, Cache(Path(sys.argv[2])))
    good = np.array([it.human["faithfulness"] == 1 for it in rated])
    groups, judged = np.array([it.group for it in rated]), np.array([bool(it) for it in claims])
    scores = {
        w: np.array([faithfulness(it, w).score if it else 1 for it in claims]) for w in WEIGHTS
    }
    held_out = np.zeros(len(rated))
    for group in set(groups):
        others = judged & (groups != group)
        best = max(WEIGHTS, key=lambda w, rows=others: roc_auc_score(good[rows], scores[w][rows]))
        held_out[groups == group] = scores[best][groups == group]
    print(f"{judged.sum()} answers, {(~judged).sum()} abstentions")
    columns = {
        "held out": held_out,
        "as shipped": scores[MODEL_WEIGHT],
        "no model": scores[0],
        "model alone": scores[1],
    }
    for name, column in columns.items():
        auc, of_all = roc_auc_score(good[judged], column[judged]), roc_auc_score(good, column)
        print(f"{name:12} AUC {auc:.3f}; {of_all:.3f} if abstentions score 1")
