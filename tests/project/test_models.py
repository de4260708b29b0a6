"""The stages that ask models, against a scripted server."""

import json
import shutil
import subprocess
import sys
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from support import (
    Repo,
    break_queries,
    facts,
    new_project,
    read_jsonl,
    serving,
    write_files,
    write_jsonl,
)

KEY = "sk-test-0123456789abcdef"
QUERIES = 20


class Model:
    """Writes questions, answers with the context's fact, and judges by looking for the claim."""

    def __init__(self):
        self.asked = {"synth": [], "answer": [], "judge": []}
        self.instead = lambda stage, text: None

    def __call__(self, method, path, body):
        stage, text = body["model"].partition("-")[0], body["messages"][1]["content"]
        self.asked[stage].append(text)
        reply = self.instead(stage, text) or getattr(self, stage)(text)
        if isinstance(reply, tuple):
            return reply
        message = {"content": json.dumps(reply)}
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return 200, {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}

    def synth(self, text):
        quote = json.loads(text)["passage"]
        asked = [f"{it} {quote.split()[1]}?" for it in ("Who knows of", "What about")]
        return {"questions": [{"question": it, "quote": quote, "answer": "Yes"} for it in asked]}

    def answer(self, text):
        return {"answer": next((it for it in text.split("\n") if "archive" in it), "Nothing.")}

    def judge(self, text):
        data = json.loads(text)
        claims = {
            name: {"reason": "Looked.", "supported": claim in "".join(data["contexts"])}
            for name, claim in data["answer"].items()
        }
        return claims | {"relevance": {"reason": "Direct.", "score": 1}}

    def section(self, name, **params):
        return {"kind": "llm", "model": name, "base_url": self.url, **params}

    def calls(self):
        """Since it was last asked."""
        counts = {stage: len(texts) for stage, texts in self.asked.items() if texts}
        self.asked = {stage: [] for stage in self.asked}
        return counts


@pytest.fixture
def model(monkeypatch, tmp_path):
    monkeypatch.setenv("TEST_KEY", KEY)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving(scripted := Model()) as scripted.url:
        yield scripted


@pytest.fixture(scope="module")
def _committed(tmp_path_factory):
    """What `repo` copies: here with few queries, and none generated."""
    project = new_project(tmp_path_factory.mktemp("few"), *facts(QUERIES))
    project.set(synth__kind="none")
    pin(project)
    return project.root


def pin(repo):
    repo.stages()
    repo.ragpin("accept", "--reason", "Models")
    repo.commit()
    repo.git("update-ref", "refs/heads/main", "HEAD")


def use(repo, model, *stages, **params):
    repo.set(**{it: model.section(it, api_key_env="TEST_KEY", **params) for it in stages})


def estimate(repo):
    costs = json.loads(repo.ragpin("estimate", "--json").stdout)
    return {it["stage"]: it["calls"] for it in costs if it["calls"]}


def test_the_estimate_is_what_is_spent_and_the_budget_stops_more(repo, model):
    use(repo, model, "answer", "judge", max_calls=QUERIES - 1)
    assert estimate(repo) == {"answer": QUERIES, "judge": QUERIES}
    assert "answer.max_calls" in repo.stages(expect=2).stderr
    assert model.calls() == {}
    use(repo, model, "answer", "judge", max_calls=QUERIES)
    assert "2,000 input tokens" in repo.stages().stderr
    assert model.calls() == {"answer": QUERIES, "judge": QUERIES}
    assert repo.metrics("answers")["answer"]["faithfulness"] == 1
    assert estimate(repo) == {}
    repo.set(answer__model="answer-2")
    assert estimate(repo) == {"answer": QUERIES, "judge": QUERIES}


def test_over_five_percent_unscored_fails_and_fewer_are_counted(repo, model):
    use(repo, model, "judge")
    broken = [f'"{row["query"]}"' for row in repo.evalset[:2]]
    model.instead = lambda stage, text: any(it in text for it in broken) and {"score": 1}
    assert "2 of 20 answers are unscored" in repo.stages(expect=2).stderr
    broken.pop()
    repo.ragpin("stage", "judge")
    assert model.calls() == {"judge": QUERIES + 2}
    assert repo.metrics("answers")["unscored"] == 1
    rows = read_jsonl(repo / "metrics/answers.queries.jsonl")[1:]
    assert [it["id"] for it in rows if "answer.faithfulness" not in it["measures"]] == ["q0"]


def test_a_key_that_the_server_echoes_reaches_no_file_or_message(repo, model):
    use(repo, model, "answer")
    wrong = (401, {"error": {"message": f"Wrong key: {KEY}"}})
    model.instead = lambda stage, text: wrong
    output = repo.stages(expect=2).output
    assert "401" in output
    first = repo.evalset[0]["query"]
    model.instead = lambda stage, text: (400, wrong[1]) if first in text else {"answer": KEY}
    output += repo.ragpin("stage", "answer").output
    assert model.headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in output
    assert not any(KEY.encode() in it.read_bytes() for it in repo.root.rglob("*") if it.is_file())


def test_a_killed_run_loses_no_reply_that_arrived(repo, model):
    use(repo, model, "judge", concurrency=1)
    repo.stages("answer")
    reached, killed = threading.Event(), threading.Event()

    def hang_at_the_eighth(stage, text):
        if len(model.asked["judge"]) == 8:
            reached.set()
            killed.wait(60)

    model.instead = hang_at_the_eighth
    with subprocess.Popen([sys.executable, "-m", "ragpin", "stage", "judge"], cwd=repo.root) as run:
        reached.wait(60)
        run.kill()
    killed.set()
    repo.ragpin("stage", "judge")
    assert list(Counter(model.asked["judge"]).values()) == [1] * 7 + [2] + [1] * (QUERIES - 8)


def test_a_rechunk_generates_nothing_and_a_clone_needs_no_key(repo, model, monkeypatch):
    use(repo, model, "synth")
    repo.set(synth__count=6)
    assert estimate(repo) == {"synth": 3}
    repo.stages("synth")
    generated = read_jsonl(repo / "evals/synthetic.jsonl")
    assert (len(generated), model.calls()) == (6, {"synth": 3})
    repo.set(chunk__size=120)
    use(repo, model, "answer", "judge")
    repo.stages()
    assert "synth" not in model.calls()
    assert read_jsonl(repo / "evals/synthetic.jsonl") == generated
    assert "f1" in repo.metrics("answers")["synthetic"]["answer"]
    before = repo.files()
    shutil.rmtree(repo / ".ragpin")
    monkeypatch.delenv("TEST_KEY")
    repo.stages()
    assert (repo.files(), model.calls()) == (before, {})


OWN = """
import json, sys

def answer(query, contexts):
    return json.dumps([query, contexts])

if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps({"answer": answer(**json.loads(line))}), flush=True)
"""


@pytest.mark.parametrize("kind", ["python", "command", "http"])
def test_an_own_answerer_gets_exactly_the_context_that_was_scored(repo, kind):
    write_files(repo.root, {"own.py": OWN})
    with serving(lambda method, path, body: (200, json.dumps(list(body.values())))) as url:
        own = {
            "python": {"target": "own:answer"},
            "command": {"cmd": "python own.py", "mode": "jsonl"},
            "http": {"url": url},
        }
        repo.set(answer={"kind": kind, **own[kind]}, context={"k": 2, "chars": 300})
        repo.stages()
    answers = {row["id"]: row["answer"] for row in read_jsonl(repo / "evals/answers.jsonl")}
    queries = {row["id"]: row["query"] for row in repo.evalset}
    for row in read_jsonl(repo / "metrics/retrieval.queries.jsonl")[1:]:
        query, contexts = json.loads(answers[row["id"]])
        hits = [(repo / f"data/corpus/{doc}").read_text()[a:b] for doc, a, b in row["hits"][:2]]
        assert (query, contexts[0]) == (queries[row["id"]], hits[0])
        assert "".join(contexts) == "".join(hits)[:300]
        assert sum(map(len, contexts)) == row["measures"]["context.chars"]


def test_abstaining_on_half_the_queries_fails_only_the_gate_of_answers(repo, model):
    use(repo, model, "answer", "judge")
    repo.set(gate__measures=["doc.recall@5", "answer.faithfulness"])
    pin(repo)
    half = [row["query"] for row in repo.evalset[::2]]
    model.instead = lambda stage, text: (
        stage == "answer" and text.endswith(tuple(half)) and {"answer": "I don't know."}
    )
    repo.set(answer__model="answer-shy")
    repo.stages()
    metrics = repo.metrics("answers")
    assert (metrics["answer"]["faithfulness"], metrics["abstained"]) == (1, len(half))
    assert "answer.answered fell 50" in repo.ragpin("gate", expect=1).stdout
    repo.ragpin("gate", "--only", "answers", expect=1)
    repo.ragpin("gate", "--only", "retrieval")


def test_another_judge_needs_a_new_baseline_and_the_answerer_as_judge_is_warned_of(repo, model):
    use(repo, model, "answer", "judge")
    pin(repo)
    assert "same model" not in repo.ragpin("gate").stdout
    repo.set(judge__model="answer")
    model.instead = lambda stage, text: model.judge(text)
    assert "same model" in repo.ragpin("stage", "judge").stderr
    assert "The judge is not that of" in repo.ragpin("gate", expect=2).stdout
    repo.ragpin("gate", "--only", "retrieval")
    repo.ragpin("accept", "--reason", "A new judge")
    assert "same model" in repo.ragpin("gate").stdout


def test_the_report_blames_retrieval_or_the_answerer(repo, model):
    break_queries(repo, [0])
    third = repo.evalset[2]["query"]
    use(repo, model, "answer")
    model.instead = lambda stage, text: third in text and {"answer": "For ever."}
    pin(repo)
    assert json.loads(repo.ragpin("gate", "--format", "json").stdout)["bad_answers"] == {
        "evidence never reached the prompt": ["q0"],
        "evidence reached the prompt, and the answer is still wrong": ["q2"],
    }
    assert "never reached the prompt" in repo.ragpin("gate", "--format", "html").stdout


def ratings(path, misjudged=0):
    """Ten faithful answers and ten others, of which the judge takes some for faithful."""
    answers = ["It is red."] * (10 + misjudged) + ["It is blue."] * (10 - misjudged)
    rows = [
        {"query": f"q{at}", "contexts": ["It is red."], "answer": it, "faithfulness": int(at < 10)}
        for at, it in enumerate(answers)
    ]
    return write_jsonl(path / "ratings.jsonl", rows)


def test_calibration_fails_under_the_floor_or_after_a_fall_and_grows_old(repo, model, tmp_path):
    use(repo, model, "judge")
    pin(repo)
    history = repo / "evals/calibration.history.jsonl"
    assert "uncalibrated" in repo.ragpin("gate").stdout
    assert "under the floor" in repo.ragpin("calibrate", ratings(tmp_path, 8), expect=1).stdout
    assert "failed its calibration" in repo.ragpin("gate").stdout
    repo.ragpin("calibrate", ratings(tmp_path))
    for _ in range(2):
        output = repo.ragpin("calibrate", ratings(tmp_path, 2), expect=1).stdout
        assert "fallen from 1.000 to 0.900" in output
    entries = read_jsonl(history)
    assert [it["passed"] for it in entries] == [False, True, False, False]
    for days in (30, 31):
        then = datetime.now(UTC).date() - timedelta(days)
        write_jsonl(history, [entries[1] | {"date": str(then)}])
        assert ("calibrated" in repo.ragpin("gate").stdout) == (days > 30)


def test_calibration_needs_no_project(model, tmp_path):
    options = "--judge", "llm", "--model", "judge", "--base-url", model.url, "--json"
    for _ in range(2):
        found = json.loads(
            Repo(tmp_path).ragpin("calibrate", ratings(tmp_path, 8), *options).stdout
        )
    assert (found["faithfulness"]["auc"], found["relevance"]) == (0.6, None)
    assert model.calls() == {"judge": 20}
    assert (tmp_path / "cache/ragpin/replies.sqlite").exists()


@pytest.mark.slow
def test_editing_the_prompt_reruns_the_answers(repo, model):
    write_files(repo.root, {"prompt.txt": "Be brief. {json}\n{context}\n{query}"})
    use(repo, model, "answer", prompt="prompt.txt")
    repo.dvc("repro")
    assert model.calls() == {"answer": QUERIES}
    repo.edit("prompt.txt", "brief", "kind")
    assert "stale" in repo.ragpin("gate", expect=2).stdout
    repo.dvc("repro")
    assert [it.split("\n")[0] for it in model.asked["answer"]] == ["Be kind. {json}"] * QUERIES


def test_ci_asks_only_for_what_changed_and_without_a_key_leaves_that_out(forge, model, monkeypatch):
    repo = forge.repo
    use(repo, model, "answer", "judge")
    repo.set(context__k=1)
    forge.pin()
    for name, number in (("first", 0), ("second", 1)):
        with forge.branch(name):
            repo.edit(f"data/corpus/d{number}.md", "Page", "Leaf")
    model.calls()
    assert "unscored" not in forge.ci("first", 0)["output"]
    assert model.calls() == {"answer": 1, "judge": 1}
    forge.merge("first")
    forge.ci("second", 0)  # the base's one missing case is the change's too
    assert model.calls() == {"answer": 2, "judge": 2}
    with forge.branch("budget", "second"):
        repo.set(judge__max_calls=1)
    assert "judge.max_calls" in forge.ci("budget", 2)["obstacles"][0]

    monkeypatch.delenv("TEST_KEY")
    model.calls()
    warnings = " ".join(forge.ci("second", 0)["warnings"])
    assert "2 queries are unscored" in warnings
    assert "TEST_KEY" in warnings
    with forge.branch("model"):
        repo.set(answer__model="answer-2")
    assert "TEST_KEY" in forge.ci("model", 2)["obstacles"][0]
    assert model.calls() == {}


def test_ci_without_a_key_reuses_generated_questions(forge, model, monkeypatch):
    use(forge.repo, model, "synth", "answer", "judge")
    forge.repo.set(synth__count=6)
    forge.pin()
    monkeypatch.delenv("TEST_KEY")
    model.calls()
    with forge.branch("readme") as repo:
        write_files(repo.root, {"README.md": "Hello"})
    assert "answer.faithfulness (generated)" in forge.ci("readme", 0)["output"]
    assert model.calls() == {}
