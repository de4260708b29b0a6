"""Score a TREC run."""

import json
from pathlib import Path
from statistics import fmean

from benchmarks.speed import inputs
from benchmarks.speed.runner import call, run

# ragpin and ranx use the first name, trec_eval the second.
MEASURES = {
    "ndcg@10": "ndcg_cut_10",
    "map": "map",
    "mrr": "recip_rank",
    "recall@100": "recall_100",
    "precision@10": "P_10",
}


def with_ragpin():
    options = [f"--measure={name}" for name in MEASURES]
    timing = run("ragpin", "eval", "qrels.txt", "run.txt", "--json", *options)
    return timing._replace(result=json.loads(timing.result)["measures"])


def with_pytrec_eval():
    import pytrec_eval

    with Path("qrels.txt").open() as qrels, Path("run.txt").open() as hits:
        judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), {*MEASURES.values()})
        scores = judge.evaluate(pytrec_eval.parse_run(hits)).values()
    return {name: fmean(it[theirs] for it in scores) for name, theirs in MEASURES.items()}


def with_ranx():
    from ranx import Qrels, Run, evaluate

    qrels, hits = Qrels.from_file("qrels.txt", "trec"), Run.from_file("run.txt", "trec")
    return evaluate(qrels, hits, list(MEASURES))


def row(bench):
    inputs.trec_files(20)
    call(with_ranx)  # fills numba's cache on disk
    inputs.trec_files(queries := bench.scaled(7000))
    timings = bench.race(
        {
            "ragpin": with_ragpin,
            "pytrec_eval": lambda: call(with_pytrec_eval),
            "ranx": lambda: call(with_ranx),
        }
    )
    ours, *peers = (it.result for it in timings.values())
    trec, ranx = (max(abs(ours[name] - it[name]) for name in MEASURES) for it in peers)
    note = f"means within {trec:.0e} of pytrec_eval, {ranx:.0e} of ranx (its ties rank otherwise)"
    work = f"`ragpin eval`, {queries:,} queries × 1,000 hits"
    bench.report(work, timings, note, trec < 1e-6 and ranx < 1e-3)
