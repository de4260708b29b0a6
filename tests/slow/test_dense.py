import shutil

import numpy as np
import pytest

from ragpin.formats.cache import Cache
from ragpin.models.embedding import Embedder
from ragpin.retrieval.settings import IndexSettings

from support import Repo, read_jsonl

pytestmark = pytest.mark.slow


def test_a_vector_depends_on_its_text_alone_and_long_texts_are_counted():
    texts = ["How do I reset my password?", "I forgot my login", "Invoices " * 300]
    together, cut = Embedder(IndexSettings("dense"), Cache(None)).embed(texts)
    alone, _ = Embedder(IndexSettings("dense"), Cache(None)).embed(texts[1:2])
    assert np.array_equal(together[1], alone[0])
    assert together[0] @ together[1] > 0.5 > together[0] @ together[2]
    assert cut == 1


def test_a_model_in_a_folder_is_part_of_the_fingerprint(repo):
    shutil.copytree(Embedder(IndexSettings("dense"), Cache(None)).encoder.folder, repo / "model")
    repo.set(index={"kind": "dense", "model": "model"}, synth__kind="none")
    repo.dvc("repro")
    assert repo.metrics()["doc"]["mrr@10"] >= 0.97  # measured: 0.982
    repo.ragpin("accept", "--reason", "A dense index")
    repo.ragpin("gate")
    repo.edit("model/config.json", "{", "{ ")
    assert "stale" in repo.ragpin("gate", expect=2).stdout
    assert "Running stage 'index'" in repo.dvc("repro")


def test_hybrid_on_covid_qa(datasets, tmp_path):
    inputs = (
        "--corpus",
        datasets / "covid-qa/docs",
        "--evalset",
        datasets / "covid-qa/evalset.jsonl",
    )
    repo = Repo(tmp_path)
    repo.ragpin("init", *inputs, "--set", "index.kind=hybrid")
    assert repo.metrics()["context"]["recall"] >= 0.775  # measured: 0.784
    assert (
        len(read_jsonl(repo / "metrics/retrieval.queries.jsonl")[0]["inputs"]["model revision"])
        == 40
    )
    repo.ragpin("gate")
