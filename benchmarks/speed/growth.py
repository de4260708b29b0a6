"""Each stage alone, at ten times the corpus and at ten times the queries."""

import tempfile
from contextlib import chdir
from functools import partial

from benchmarks import corpora
from benchmarks.speed import inputs
from benchmarks.speed.runner import run

STAGES = ["snapshot", "chunk", "index", "synth", "labels", "retrieve", "score", "answer", "judge"]


def stages(bench, title, corpus, questions, base=None):
    def stage(name):
        if name == STAGES[0]:
            inputs.make_cold()
        return run("ragpin", "stage", name)

    with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
        inputs.project(corpus, questions, lock=False)
        inputs.set_params({"synth.kind": "offline"})
        timings = bench.race({name: partial(stage, name) for name in STAGES})
    for name, timing in timings.items():
        note = f"{timing.seconds / base[name].seconds:.1f} times as long" if base else ""
        bench.report(f"{title}: {name}", {"ragpin": timing}, note)
    return timings


def row(bench):
    corpus, count = inputs.documents(bench.scale), bench.scaled(10_000)
    questions = corpora.questions(corpus, count)
    base = stages(bench, f"{inputs.megabytes(corpus)}, {count:,} queries", corpus, questions)
    stages(bench, "10× corpus", inputs.copies(corpus, 10), questions, base)
    stages(bench, "10× queries", corpus, corpora.questions(corpus, count * 10), base)
