import json

import pytest

from ragpin.answers.cases import GOOD, Case
from ragpin.answers.local import judge_locally
from ragpin.formats.cache import Cache

from support import Repo, read_jsonl, write_jsonl

pytestmark = pytest.mark.slow

CONTEXT = "Audit logs are kept for 90 days. Admins can export them as CSV. Invoices come monthly."


def test_it_sees_a_changed_number_an_added_not_and_another_topic():
    answers = [
        "Audit logs are kept for 90 days.",
        "90 days",
        "Audit logs are kept for 30 days.",
        "Audit logs are not kept for 90 days.",
        "Bananas ripen faster in a paper bag.",
    ]
    cases = [Case("q", "How long are audit logs kept?", [CONTEXT], text) for text in answers]
    scores = judge_locally(cases, None, Cache(None))
    faithful = [judged["faithfulness"].score >= GOOD for judged in scores]
    relevant = [judged["relevance"].score >= GOOD for judged in scores]
    assert faithful == [True, True, False, False, False]
    assert relevant == [True, True, True, True, False]
    assert "30 is not in the context" in scores[2]["faithfulness"].reason


def test_calibrate_on_a_tenth_of_mtrag(datasets, tmp_path, monkeypatch):
    """benchmarks/local_judge.py has the whole set, which takes a quarter of an hour."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    write_jsonl(tmp_path / "rated.jsonl", read_jsonl(datasets / "mtrag/answers.jsonl")[::10])
    found = json.loads(
        Repo(tmp_path).ragpin("calibrate", "rated.jsonl", "--judge", "local", "--json").stdout
    )
    # Measured on 47 answers: an AUC of 0.897 (0.777 to 0.973), and a correlation of 0.733.
    faithfulness = found["faithfulness"]
    low, high = faithfulness["intervals"]["auc"]
    assert faithfulness["n"] == 47
    assert faithfulness["auc"] >= 0.87
    assert faithfulness["spearman"] >= 0.7
    assert 0.75 <= low < faithfulness["auc"] < high
