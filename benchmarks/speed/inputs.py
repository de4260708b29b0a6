"""Seeded inputs, written to the current folder. Contenders import this too, so it loads little."""

import json
import random
import shutil
from bisect import bisect_right
from functools import cache
from pathlib import Path

from benchmarks import corpora
from benchmarks.speed.runner import run

CHUNK_SIZE = 382  # cuts the whole text into about 147,000 chunks
_manuals = cache(corpora.manuals)


def documents(share):
    """A share of the 50 MB, from all over it."""
    corpus = _manuals()
    chosen = random.Random(0).sample(list(corpus), max(round(len(corpus) * share), 10))
    return {doc_id: corpus[doc_id] for doc_id in sorted(chosen) if corpus[doc_id].strip()}


def megabytes(corpus):
    return f"{sum(len(text.encode()) for text in corpus.values()) / 1e6:.3g} MB"


def copies(corpus, count):
    """The corpus and altered copies of it, each with a tenth of its words changed."""
    chance, grown = random.Random(0), dict(corpus)
    for copy in range(1, count):
        for doc_id, text in corpus.items():
            words = text.split(" ")
            for at in chance.sample(range(len(words)), len(words) // 10):
                words[at] += chr(ord("a") + copy) if words[at].isalpha() else ""
            grown[f"copy{copy}/{doc_id}"] = " ".join(words)
    return grown


def save(name, value):
    Path(name).write_text(json.dumps(value))


def load(name):
    return json.loads(Path(name).read_bytes())


def trec_files(queries, depth=1000, judged=30):
    """qrels.txt and run.txt. Scores have four decimals, so some tie."""
    import numpy as np

    chance = np.random.default_rng(0)
    with Path("qrels.txt").open("w") as qrels, Path("run.txt").open("w") as hits:
        for query in range(100_000, 100_000 + queries):
            ids = chance.choice(max(queries * 297, 2 * depth), depth + judged, replace=False)
            ids = [f"D{it * 4 + 1}" for it in ids.tolist()]
            scores = np.sort(8 + chance.exponential(2, depth))[::-1].tolist()
            hits.writelines(
                f"{query} Q0 {doc_id} {rank} {score:.4f} bench\n"
                for rank, (doc_id, score) in enumerate(zip(ids, scores, strict=False), 1)
            )
            # Most judged documents rank high, and some were not retrieved.
            odds = np.r_[1 / np.arange(1, depth + 1), np.full(judged, 2 / judged)]
            places = chance.choice(len(ids), judged, replace=False, p=odds / odds.sum())
            grades = [1, *chance.choice(4, judged - 1, p=[0.5, 0.25, 0.15, 0.1])]
            qrels.writelines(
                f"{query} 0 {ids[at]} {grade}\n" for at, grade in zip(places, grades, strict=True)
            )


def chunks(corpus):
    from ragpin.corpus.splitters import recursive

    return [
        {"doc_id": doc_id, "start": start, "end": end, "text": text[start:end]}
        for doc_id, text in corpus.items()
        for start, end in recursive(text, CHUNK_SIZE, 0)
    ]


def search_files(corpus, count):
    """chunks.parquet and queries.json; returns the chunk count and each query's source chunk."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows, questions = chunks(corpus), corpora.questions(corpus, count)
    pq.write_table(pa.Table.from_pylist(rows), "chunks.parquet")
    save("queries.json", [it["query"] for it in questions])
    starts = [(it["doc_id"], it["start"]) for it in rows]
    return len(rows), [
        bisect_right(starts, (it["doc_id"], it["start"] + len(it["quote"]) // 2)) - 1
        for question in questions
        for it in question["evidence"]
    ]


def project(corpus, questions, lock=True):
    """A ragpin project with no generated queries."""
    corpora.write_folder(Path("data/corpus"), corpus)
    run("ragpin", "init", "--no-run", "--corpus", "data/corpus", "-S", "synth.kind=none")
    Path("evals/evalset.jsonl").write_text("".join(json.dumps(it) + "\n" for it in questions))
    if lock:
        run("ragpin", "migrate")


def set_params(values):
    import yaml

    params = yaml.safe_load(Path("params.yaml").read_bytes())
    for key, value in values.items():
        section, name = key.split(".")
        params[section][name] = value
    Path("params.yaml").write_text(yaml.safe_dump(params))


def make_cold():
    """Remove what a run has built or cached."""
    for folder in ["data/build", "metrics", ".dvc/cache", ".dvc/tmp", ".ragpin"]:
        shutil.rmtree(folder, ignore_errors=True)
    Path("dvc.lock").unlink(missing_ok=True)
