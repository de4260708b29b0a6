import json

import pytest

from benchmarks import gate_power

from support import Repo

pytestmark = pytest.mark.slow


def project_over(folder, tmp_path):
    inputs = "--corpus", folder / "docs", "--evalset", folder / "evalset.jsonl"
    Repo(tmp_path).ragpin("init", "project", *inputs)
    return Repo(tmp_path / "project")


def test_covid_qa(datasets, tmp_path):
    repo = project_over(datasets / "covid-qa", tmp_path)
    assert repo.metrics()["queries"] == 1235
    assert repo.metrics()["context"]["recall"] >= 0.725
    assert repo.metrics()["doc"]["recall@5"] >= 0.875
    repo.commit()
    repo.git("checkout", "-b", "change")

    repo.set(index__k1=1.3)
    repo.ragpin("gate", expect=2)
    repo.dvc("repro")
    repo.ragpin("gate")

    repo.set(index__k1=1.2, chunk__size=8000)
    repo.dvc("repro")
    repo.ragpin("gate", expect=2)
    repo.ragpin("migrate")
    diff = json.loads(repo.dvc("metrics", "diff", "main", "--json"))["metrics/retrieval.json"]
    assert diff["chunk.recall@5"]["diff"] > 0 > diff["context.recall"]["diff"]
    assert f"{diff['context.recall']['new']:.4f}" in repo.ragpin("gate", expect=1).stdout


@pytest.mark.parametrize("language", ["en", "ar", "zh"])
def test_xquad_with_default_params(datasets, tmp_path, language):
    metrics = project_over(datasets / "xquad" / language, tmp_path).metrics()
    assert metrics["queries"] == 1190
    assert metrics["context"]["recall"] >= 0.91


def test_the_gate_catches_real_losses_with_200_queries(datasets):
    losses, failed = gate_power.measure(datasets / "covid-qa", sizes=(200,), draws=100)
    caught = {
        it: gate_power.pooled(losses, failed, 0.05, 1, 200, it) for it in ("gate", "chunk only")
    }
    assert caught["gate"] >= 0.9 > caught["chunk only"]
