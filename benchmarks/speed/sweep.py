"""Twelve points in one sweep, against a `dvc repro` for each that reuses what DVC can."""

import json
from itertools import product
from pathlib import Path

from benchmarks import corpora
from benchmarks.speed import inputs
from benchmarks.speed.runner import Timing, repro, run

GRID = {"chunk.size": [400, 600, 1000], "index.k1": [0.9, 1.5], "index.b": [0.4, 0.75]}
POINTS = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]


def with_sweep():
    inputs.make_cold()
    axes = [f"{key}={','.join(map(str, values))}" for key, values in GRID.items()]
    timing = run("ragpin", "sweep", "--json", *axes)
    points = json.loads(timing.result)["points"]
    means = [next(it["means"] for it in points if it["params"] == point) for point in POINTS]
    return timing._replace(result=means)


def with_dvc():
    inputs.make_cold()
    today, timings = Path("params.yaml").read_bytes(), []
    for point in POINTS:
        inputs.set_params(point)
        timings.append(repro("score"))
    Path("params.yaml").write_bytes(today)
    seconds, megabytes, results = zip(*timings, strict=True)
    return Timing(sum(seconds), max(megabytes), results)


def row(bench):
    corpus, count = inputs.documents(bench.scale * 0.1), bench.scaled(1000)
    inputs.project(corpus, corpora.questions(corpus, count))
    timings = bench.race({"ragpin": with_sweep, "twelve `dvc repro score`": with_dvc})
    gap = max(
        abs(value - metrics[name.split(".")[0]][name.split(".")[1]])
        for means, metrics in zip(*(it.result for it in timings.values()), strict=True)
        for name, value in means.items()
    )
    work = f"Sweep 12 points, {inputs.megabytes(corpus)} and {count:,} queries"
    bench.report(work, timings, f"means within {gap:.0e}", gap < 1e-5)
