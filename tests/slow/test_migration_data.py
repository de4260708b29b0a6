import pytest

from benchmarks import real_edits, simulated_edits
from benchmarks.relabelling import migration
from ragpin.corpus.readers import read_corpus
from ragpin.corpus.settings import ChunkSettings

from support import read_jsonl

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["recursive", "fixed", "markdown", "document"])
def test_rechunking_asks_nothing_and_going_back_restores_the_lock(datasets, kind):
    corpus = read_corpus(datasets / "covid-qa/docs")
    rows = read_jsonl(datasets / "covid-qa/evalset.jsonl")
    lock = first = migration(corpus, rows).next_lock()
    for size, overlap in [(n, it) for n in (200, 600, 2000, 8000) for it in (0, n // 4)]:
        step = migration(corpus, rows, lock, ChunkSettings(kind, size, overlap))
        assert sum(step.counts().get(it, 0) for it in ("rechunked", "unchanged")) == 1235
        lock = step.next_lock()
    assert migration(corpus, rows, lock).next_lock() == first


def test_simulated_edits_on_papers(datasets):
    counts = simulated_edits.run(read_corpus(datasets / "covid-qa/docs"), 10)
    assert counts["wrong"] == 0
    assert counts["intact, asked"] <= 0.02 * counts["intact"]
    assert counts["proposals, wrong"] <= 0.1 * counts["proposals"]


@pytest.mark.parametrize("manual", ["httpx", "dvc"])
def test_real_history(datasets, manual):
    found, surviving = real_edits.migrate(datasets / f"edits-{manual}")
    unique = {name for name, copies in surviving.items() if copies == 1}
    assert real_edits.automatic_share(found, unique) >= 0.98
