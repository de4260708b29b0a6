import gzip
import json

import pytest
import pytrec_eval

import ragpin

from support import TREC_NAMES, Repo, read_jsonl

pytestmark = pytest.mark.slow

CUTS = (5, 10, 15, 20, 30, 100, 200, 500, 1000)
NIST = {
    "map": "map",
    "recip_rank": "mrr",
    "ndcg": "ndcg",
    "set_P": "precision",
    "set_recall": "recall",
}
NIST |= {f"success_{k}": f"success@{k}" for k in (1, 5, 10)}
NIST |= {
    f"{theirs}_{k}": f"{ours}@{k}"
    for theirs, ours in {
        "P": "precision",
        "recall": "recall",
        "ndcg_cut": "ndcg",
        "map_cut": "map",
    }.items()
    for k in CUTS
}


@pytest.mark.parametrize(
    ("expected", "qrels", "run", "options"),
    [
        ("out.test", "qrels.test.with-comments", "results.test", []),
        ("out.test.a", "qrels.test", "results.test", []),
        ("out.test.aq", "qrels.test", "results.test", []),
        ("out.test.aqc", "qrels.test", "results.trunc", []),
        ("out.test.aql", "qrels.rel_level", "results.test", ["--level", 2]),
    ],
)
def test_nists_expected_outputs(datasets, expected, qrels, run, options):
    here = Repo(datasets / "trec-eval")
    found = json.loads(
        here.ragpin(
            "eval", qrels, run, "-m", ",".join(NIST.values()), "--per-query", "--json", *options
        ).stdout
    )
    values = found["per_query"] | {"all": found["measures"]}
    lines = [
        it for line in (here / expected).read_text().splitlines() if (it := line.split())[0] in NIST
    ]
    assert len(lines) > 10
    for name, query, value in lines:
        assert f"{values[query][NIST[name]]:.4f}" == value, (name, query)


@pytest.mark.parametrize("name", ["aplrob03a", "humR03dc", "NLPR03vb10", "rutcor03100"])
def test_robust03_equals_pytrec_eval(datasets, name):
    qrels, run = datasets / "robust03/qrels.txt", datasets / f"robust03/runs/input.{name}.gz"
    with qrels.open() as labels, gzip.open(run, "rt") as hits:
        evaluator = pytrec_eval.RelevanceEvaluator(
            pytrec_eval.parse_qrel(labels), set(TREC_NAMES.values())
        )
        expected = evaluator.evaluate(pytrec_eval.parse_run(hits))
    found = ragpin.evaluate(qrels, run, TREC_NAMES).per_query.loc[list(expected)]
    for ours, theirs in TREC_NAMES.items():
        assert found[ours].tolist() == pytest.approx(
            [it[theirs] for it in expected.values()], abs=1e-9
        )


def test_cranfield(datasets, tmp_path):
    inputs = (
        "--corpus",
        datasets / "cranfield/corpus.jsonl",
        "--evalset",
        datasets / "cranfield/qrels.txt",
    )
    Repo(tmp_path).ragpin("init", *inputs, "--set", "chunk.kind=document")
    assert Repo(tmp_path).metrics()["queries"] == 225
    assert Repo(tmp_path).metrics()["doc"]["ndcg@10"] >= 0.36


@pytest.mark.parametrize("documents", ["its own", "added to a folder"])
def test_squad(datasets, tmp_path, documents):
    repo, squad = Repo(tmp_path), datasets / "covid-qa/squad.json"
    if documents == "its own":
        repo.ragpin("init", "--corpus", squad, "--evalset", squad, "--no-run")
    else:
        repo.ragpin("init", "--corpus", datasets / "covid-qa/docs", "--no-run")
        repo.ragpin("import", squad, "--with-documents")
    assert len(read_jsonl(repo / "evals/evalset.jsonl")) >= 0.995 * 1380
