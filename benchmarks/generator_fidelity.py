"""Do generated queries choose pipelines as people's do: python -m benchmarks.generator_fidelity DIR

The default pipeline and each change of `gate_power` are ranked by context.recall, once on the
folder's human questions and once on generated ones. Kendall's tau compares the two rankings.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.stats import kendalltau

from benchmarks.gate_power import CHANGES
from benchmarks.relabelling import migration
from ragpin.corpus.chunks import chunk_corpus
from ragpin.corpus.readers import read_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.labels.evalset import read_queries
from ragpin.labels.truths import truths_of
from ragpin.measures.names import Measure
from ragpin.measures.scorer import Scorer
from ragpin.measures.settings import ContextSettings
from ragpin.retrieval import lexical
from ragpin.retrieval.runs import run_of
from ragpin.retrieval.settings import IndexSettings
from ragpin.synth.offline import generate
from ragpin.synth.settings import SynthSettings

VARIANTS = {"default": {}, **CHANGES}
COUNTS = (200, 1000)
SEEDS = range(1, 6)  # the generator was tuned on COVID-QA, with seeds from 100 up
CONTEXT = ContextSettings()


class Fidelity(NamedTuple):
    taus: list[float]
    """One for each seed."""
    recall: float
    """With default params, over all seeds."""


def pipeline(corpus, chunk=(), index=(), analyzer=None, idf=True, lost=0, words=None, indexed=None):
    """A variant as `gate_power.score` builds it, but indexed once for any number of queries."""
    settings = IndexSettings(**dict(index))
    chunks = chunk_corpus(corpus, ChunkSettings(**dict(chunk)))
    texts = pc.utf8_slice_codeunits(chunks["text"].combine_chunks(), 0, indexed or 2**30)
    texts = pc.if_else(np.random.default_rng(0).random(len(texts)) < lost, "", texts)
    built = lexical.build(texts, settings, analyzer)
    if not idf:
        built = built.set_column(1, "idf", pa.array(np.ones(len(built), np.float32)))

    def recalls(queries, truths):
        asked = [" ".join(query.text.split()[:words]) for query in queries]
        ranking = lexical.search(built, asked, CONTEXT.k, settings, analyzer)
        scorer = Scorer(truths, run_of(ranking, [query.id for query in queries], chunks))
        return scorer.values(Measure.parse("context.recall"), CONTEXT)

    return recalls


def recall_table(corpus, pipelines, rows):
    """context.recall, with a line for each pipeline and a column for each row."""
    labels = migration(corpus, [{**row, "id": f"{at:07}"} for at, row in enumerate(rows)])
    truths = truths_of(labels.resolver, labels.queries, labels.resolutions, [])
    return np.array([recalls(labels.queries, truths) for recalls in pipelines])


def measure(folder, counts=COUNTS, seeds=SEEDS):
    """The human questions' context.recall with default params, and the fidelity at each count."""
    corpus = read_corpus(folder / "docs")
    pipelines = [pipeline(corpus, **change) for change in VARIANTS.values()]

    def means(rows):
        return np.nanmean(recall_table(corpus, pipelines, rows), axis=1)

    human = means([query.source.fields for query in read_queries(folder / "evalset.jsonl")])
    found = {}
    for count in counts:
        sets = [means(generate(corpus, SynthSettings(count=count, seed=seed))) for seed in seeds]
        taus = [kendalltau(human, it).statistic for it in sets]
        found[count] = Fidelity(taus, np.mean([it[0] for it in sets]))
    return human[0], found


if __name__ == "__main__":
    human, found = measure(Path(sys.argv[1]))
    print(f"{len(VARIANTS)} variants; human questions: context.recall {human:.3f}")
    for count, (taus, recall) in found.items():
        print(
            f"{count:5} generated: context.recall {recall:.3f}, "
            f"tau {np.mean(taus):.2f} ({min(taus):.2f} to {max(taus):.2f} over {len(taus)} seeds)"
        )
