"""Rerun a dense pipeline after an edit to 1% of the documents."""

import random
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks import corpora
from benchmarks.speed import inputs
from benchmarks.speed.runner import listed, repro

SHARES = (0.04, 0.12)  # all of the text would take 20 minutes a cold run
PARAGRAPH = "\n\nThis page, {}, was reviewed for the new release, and its examples still apply.\n"


def row(bench):
    for share in SHARES:
        with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
            edit(bench, inputs.documents(bench.scale * share))


def edit(bench, corpus):
    inputs.project(corpus, corpora.questions(corpus, bench.scaled(200)))
    inputs.set_params({"index.kind": "dense"})
    chosen = random.Random(0).sample(list(corpus), max(round(len(corpus) / 100), 1))

    def cold():
        corpora.write_folder(Path("data/corpus"), corpus)
        inputs.make_cold()
        return repro("score")

    def edited():
        changes = {doc_id: corpus[doc_id] + PARAGRAPH.format(doc_id) for doc_id in chosen}
        corpora.write_folder(Path("data/corpus"), changes)
        return repro("score")

    timings = dict(reversed(bench.race({"cold": cold, "edited": edited}).items()))
    recall = {name: it.result["doc"]["recall@5"] for name, it in timings.items()}
    work = f"Edit {len(chosen)} of {len(corpus)} documents ({inputs.megabytes(corpus)}), dense"
    agreed = abs(recall["cold"] - recall["edited"]) < 0.03
    bench.report(work, timings, f"doc.recall@5: {listed(recall)}", agreed)
