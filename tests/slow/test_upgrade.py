"""A project that release 0.1.0 made, with all that it could store, opens whole."""

import json
import os
import subprocess
import sys

import pytest

from support import CHECKOUT, Repo, facts, read_jsonl, serving, write_files, write_jsonl

pytestmark = pytest.mark.slow

RELEASE = "ddb5147"
RETRIEVER = "from helper import find\n"


def model(method, path, body):
    """Plays the generator, the answerer or the judge, by the model's name."""
    text = body["messages"][1]["content"]
    if body["model"] == "synth":
        quote = json.loads(text)["passage"]
        asked = [f"{opening} {quote.split()[1]}?" for opening in ("Who knows of", "What about")]
        reply = {"questions": [{"question": one, "quote": quote, "answer": "Yes"} for one in asked]}
    elif body["model"] == "answer":
        reply = {"answer": next((line for line in text.split("\n") if "archive" in line), "None.")}
    else:
        data = json.loads(text)
        reply = {
            name: {"reason": "Looked.", "supported": claim in "".join(data["contexts"])}
            for name, claim in data["answer"].items()
        } | {"relevance": {"reason": "Direct.", "score": 1}}
    return 200, {"choices": [{"message": {"content": json.dumps(reply)}}]}


@pytest.fixture
def release(tmp_path):
    """The environment in which `ragpin` is the release."""
    (tmp_path / "release").mkdir()
    Repo(CHECKOUT).git("archive", "--output", tmp_path / "release.tar", RELEASE)
    Repo(tmp_path).run("tar", "-xf", "release.tar", "-C", "release")
    return os.environ | {"PYTHONPATH": str(tmp_path / "release/src")}


def old(repo, release, *command):
    done = subprocess.run(command, cwd=repo.root, env=release, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def start(tmp_path, release, folder):
    docs, queries = facts(20)
    top = Repo(write_files(tmp_path / "top", {f"docs/{name}": text for name, text in docs.items()}))
    top.git("init", "--initial-branch", "main")
    labels = write_jsonl(tmp_path / "labels.jsonl", queries)
    old(top, release, "ragpin", "init", folder, "--corpus", "docs", "--evalset", labels)
    assert "workflows" in old(
        top, release, sys.executable, "-c", "import ragpin.workflows as w; print(w)"
    )
    top.commit()
    return Repo(top.root / folder)


def test_models_migrations_calibration_and_monitoring(tmp_path, release):
    repo = start(tmp_path, release, ".")
    with serving(model) as url:
        sections = ("synth", "answer", "judge")
        repo.set(
            sync=False,
            **{name: {"kind": "llm", "model": name, "base_url": url} for name in sections},
        )
        repo.set(sync=False, synth__count=6, chunk__size=120)
        repo.edit("docs/d1.md", "11 days", "365 days")
        old(repo, release, "ragpin", "migrate", "--accept", "q1")
        old(repo, release, "ragpin", "accept", "--reason", "Models")
        case = {"query": "q", "contexts": ["It is red."]}
        rated = [
            case | {"answer": f"It is {colour}.", "faithfulness": int(colour == "red")}
            for colour in ("red", "blue")
        ]
        old(
            repo,
            release,
            "ragpin",
            "calibrate",
            write_jsonl(repo / "evals/calibration.jsonl", rated),
        )
        log = [
            case | {"time": f"2026-01-{day:02}T10:{n:02}:00", "answer": "It is red."}
            for day in range(1, 11)
            for n in range(12)
        ]
        old(
            repo,
            release,
            "ragpin",
            "monitor",
            write_jsonl(tmp_path / "log.jsonl", log),
            "-S",
            "monitor.sample=1",
        )
        old(repo, release, "ragpin", "probe")
        repo.commit()
        kept = [path for path in (repo / "evals").rglob("*") if path.is_file()]
        before = {
            path: read_jsonl(path) if path.suffix == ".jsonl" else path.read_text() for path in kept
        }
        metrics = repo.metrics(), repo.metrics("answers")
        history = json.loads(old(repo, release, "ragpin", "history", "--json"))
        drift = json.loads(old(repo, release, "ragpin", "drift", "--json"))["series"][0]["readings"]

    (repo / ".ragpin/replies.sqlite").unlink()  # the stored rows must do, and the server is gone
    repo.git("checkout", "-b", "upgrade")
    repo.ragpin("sync")
    assert "Running stage 'judge'" in repo.dvc("repro")
    assert (repo.metrics(), repo.metrics("answers")) == metrics
    assert {
        path: read_jsonl(path) if path.suffix == ".jsonl" else path.read_text() for path in kept
    } == before
    assert "No migration is pending" in repo.ragpin("migrate", "--check").stdout
    assert json.loads(repo.ragpin("history", "--json").stdout) == history
    assert [commit["baseline"] for commit in history] == ["The first baseline", "Models"]
    readings = json.loads(repo.ragpin("drift", "--json").stdout)["series"][0]["readings"]
    assert [(one["measure"], one["z"]) for one in readings] == [
        (one["measure"], one["z"]) for one in drift
    ]
    repo.commit()
    for command in ("gate", "ci"):
        report = repo.ragpin(command).stdout
        assert "Against main" in report
        assert "calibrat" not in report
    assert "checkout@v5" in (repo / ".github/workflows/ragpin.yml").read_text()
    assert "merge-base" in (repo / ".gitlab-ci.yml").read_text()


def test_a_python_retriever_in_a_subdirectory(tmp_path, release):
    repo = start(tmp_path, release, "evaluation")
    helper = "def find(query, k):\n    return ['d0.md']\n"
    write_files(repo.root, {"app/search.py": RETRIEVER, "helper.py": helper})
    repo.set(sync=False, retriever={"kind": "python", "target": "app.search:find", "code": "app"})
    old(repo, release, "ragpin", "migrate")
    old(repo, release, "ragpin", "accept", "--reason", "Ours")
    probe = repo.root.parent / ".github/workflows/ragpin-evaluation-probe.yml"
    probe.write_text(old(repo, release, "ragpin", "probe", "--workflow"))
    repo.commit()
    assert "helper.py" in (repo / "dvc.yaml").read_text()
    metrics = repo.metrics()
    repo.ragpin("sync")
    repo.dvc("repro")
    assert repo.metrics() == metrics
    assert "evals/synthetic.jsonl" not in (repo / "dvc.yaml").read_text()
    assert "helper.py" not in (repo / "dvc.yaml").read_text()
    assert "checkout@v5" in probe.read_text()
    assert "Against main" in repo.ragpin("gate").stdout
