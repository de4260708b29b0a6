"""Scoring a run against the labels, for all queries at once.

Start with `names`, which lists the measures, and `scorer.Scorer`, which computes them from a run
and each query's `truth`. It uses `labelled_hits` for the measures of trec_eval, and `context` for
how much evidence reaches the prompt. `diagnosis` turns the values into the `results` that are
stored. `run_files` reads and scores runs outside a project, and `statistics` tells a change from
noise.
"""
