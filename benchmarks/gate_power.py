"""How often the gate is right: python -m benchmarks.gate_power COVID_QA_FOLDER

All 1,235 questions give each change's true loss of context.recall. The gate then sees random
subsets of them, as a team with a smaller eval set would.
"""

import random
import re
import sys
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.relabelling import migration
from ragpin.corpus.chunks import chunk_corpus
from ragpin.corpus.readers import read_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.gate.pin import pin
from ragpin.gate.rules import Rules
from ragpin.gate.verdict import Reference, decide
from ragpin.labels.evalset import read_queries
from ragpin.labels.truths import truths_of
from ragpin.measures.diagnosis import query_results
from ragpin.measures.results import Results, means
from ragpin.measures.scorer import Scorer
from ragpin.measures.settings import ContextSettings
from ragpin.retrieval import lexical
from ragpin.retrieval.runs import run_of
from ragpin.retrieval.settings import IndexSettings
from ragpin.retrieval.terms import Analyzer

SIZES = (50, 100, 200, 500)
BANDS = {"under 1.5%": 0.015, "1.5% to 5%": 0.05, "5% to 10%": 0.1, "over 10%": 1}


class CaseSensitive(Analyzer):
    def plain(self, texts):
        return pa.array([re.sub(r"\W", " ", it) for it in texts.to_pylist()], pa.large_string())


CHANGES = {
    **{f"chunk size {n}": {"chunk": {"size": n}} for n in (200, 400, 600, 1000, 2000, 8000)},
    "whole documents": {"chunk": {"kind": "document"}},
    "overlap 200": {"chunk": {"overlap": 200}},
    "fixed chunks": {"chunk": {"kind": "fixed"}},
    "no stemming": {"index": {"stem": False}},
    "no stop words": {"index": {"stopwords": False}},
    "no lower-casing": {"analyzer": CaseSensitive("english")},
    "no IDF": {"idf": False},
    **{f"k1 {n}": {"index": {"k1": n}} for n in (1.5, 3)},
    **{f"b {n}": {"index": {"b": n}} for n in (0, 0.4)},
    **{f"{n:.0%} of chunks lost": {"lost": n} for n in (0.03, 0.08)},
    **{f"queries cut to {n} words": {"words": n} for n in (8, 12)},
    "chunks indexed to 512 characters": {"indexed": 512},
}


def score(
    corpus, queries, chunk=(), index=(), analyzer=None, idf=True, lost=0, words=None, indexed=None
):
    chunker, settings = ChunkSettings(**dict(chunk)), IndexSettings(**dict(index))
    chunks = chunk_corpus(corpus, chunker)
    texts = pc.utf8_slice_codeunits(chunks["text"].combine_chunks(), 0, indexed or 2**30)
    texts = pc.if_else(np.random.default_rng(0).random(len(texts)) < lost, "", texts)
    built = lexical.build(texts, settings, analyzer)
    if not idf:
        built = built.set_column(1, "idf", pa.array(np.ones(len(built), np.float32)))
    asked = [" ".join(query.text.split()[:words]) for query in queries]
    ranking = lexical.search(built, asked, 100, settings, analyzer)
    labels = migration(corpus, [query.source.fields for query in queries], chunker=chunker)
    truths = truths_of(labels.resolver, labels.queries, labels.resolutions, [])
    scorer = Scorer(truths, run_of(ranking, [query.id for query in queries], chunks))
    measures = [it for it in Rules().measures if not it.startswith("answer.")]
    inputs = {"chunk": msgspec.to_builtins(chunker), "context": {}}
    return Results(inputs, queries=query_results(scorer, measures, ContextSettings()))


def verdicts(before, after):
    """Whether ragpin's gate fails the change, and whether two simpler rules would."""
    verdict = decide(
        after, Rules(), pin(before, Rules(), "base", None), Reference("main", None, False)
    )
    changes = {change.measure: change for change in verdict.binding[0].changes}
    return {
        "gate": verdict.outcome != "pass",
        "without MRR": any(
            it.status == "failed" for it in changes.values() if "mrr" not in it.measure
        ),
        "context.recall only": changes["context.recall"].status == "failed",
        "chunk only": any(changes[it].fell_past(0.05) for it in ("chunk.recall@5", "chunk.mrr@10")),
        "significance only": any(
            it.status != "not gated" and it.significant and it.after < it.before
            for it in changes.values()
        ),
    }


def measure(folder, sizes=SIZES, draws=200):
    """Each change's true losses, and by change, size and rule the share of draws that it failed."""
    corpus, queries = read_corpus(folder / "docs"), read_queries(folder / "evalset.jsonl")
    base, chance = score(corpus, queries), random.Random(0)
    losses, failed = {}, defaultdict(float)
    for name, change in CHANGES.items():
        changed = score(corpus, queries, **change)
        old, new = (means(it.queries) for it in (base, changed))
        losses[name] = {measure: 1 - new[measure] / old[measure] for measure in old}
        for size in sizes * draws:
            rows = chance.sample(range(len(queries)), size)
            pair = (
                Results(it.inputs, queries=[it.queries[n] for n in rows]) for it in (base, changed)
            )
            for rule, fails in verdicts(*pair).items():
                failed[name, size, rule] += fails / draws
    return losses, failed


def pooled(losses, failed, low, high, size, rule):
    return np.mean(
        [
            failed[name, size, rule]
            for name, loss in losses.items()
            if low < loss["context.recall"] <= high
        ]
    )


if __name__ == "__main__":
    losses, failed = measure(Path(sys.argv[1]))
    for name, loss in sorted(losses.items(), key=lambda it: it[1]["context.recall"]):
        print(
            f"{name:34}{loss['context.recall']:7.1%} lost ({loss['chunk.mrr@10']:6.1%} of "
            f"chunk.mrr@10), failed at 200 queries: {failed[name, 200, 'gate']:.0%}"
        )
    bands = [*zip(BANDS, [-1, *BANDS.values()], BANDS.values(), strict=False), ("over 5%", 0.05, 1)]
    for rule in dict.fromkeys(rule for *_, rule in failed):
        print(f"\n{rule:20}" + "".join(f"{size:>8}" for size in SIZES))
        for band, low, high in bands:
            shares = (pooled(losses, failed, low, high, size, rule) for size in SIZES)
            print(f"{band:20}" + "".join(f"{share:8.1%}" for share in shares))
