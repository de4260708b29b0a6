"""Labels say which text answers a query, and stay on that text when documents and chunks change.

People write labels in the eval set (`evalset`), or bring them from other tools (`importers`). The
lock (`lock`) keeps an anchor for each: where it stood, and what stood around it. Re-anchoring finds
each label in today's corpus; start at `resolve`, which lists its steps. A `migration` collects
people's decisions on the labels that could not be placed safely, and gives the next lock and eval
set. `truths` hands the placed labels to the scorer, and `lint` looks for weaknesses of the set.
"""
