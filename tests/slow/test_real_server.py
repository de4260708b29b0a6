"""The model stages against llama.cpp. This proves the protocol, not the judge's quality."""

import contextlib
import os
import re
import signal
import subprocess
import time

import pytest
import requests

from support import CHECKOUT, free_port, new_project, program, read_jsonl

pytestmark = pytest.mark.slow

# So small a model writes a usable question only about the plainest facts.
FACTS = {
    "b": ("Which city is the capital of France?", "Paris is the capital of France."),
    "c": ("At what temperature does water boil?", "Water boils at 100 degrees."),
}
# The first start installs the server and converts the model.
MOST_SECONDS_TO_START = 900


@pytest.fixture
def url(tmp_path):
    program("micromamba")
    port, log = free_port(), tmp_path / "server.log"
    command = [CHECKOUT / "scripts/serve-test-model", str(port)]
    with log.open("wb") as file:
        server = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True)
    try:
        deadline = time.monotonic() + MOST_SECONDS_TO_START
        while not is_ready(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)  # with the installer, if that is still at work
        server.wait()


def is_ready(port):
    with contextlib.suppress(requests.RequestException):
        return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
    return False


def test_synth_answer_and_judge_run_through_dvc(url, tmp_path):
    docs = {f"{name}.md": fact for name, (_, fact) in FACTS.items()}
    queries = [
        {"id": name, "query": query, "evidence": [{"doc_id": f"{name}.md", "quote": fact}]}
        for name, (query, fact) in FACTS.items()
    ]
    repo = new_project(tmp_path, docs, queries)
    model = {"kind": "llm", "model": "smollm2", "base_url": url, "concurrency": 1, "timeout": 300}
    repo.set(synth=model | {"count": 1}, answer=model, judge=model, context__k=1)
    output = repo.dvc("repro")
    for stage in ("synth", "answer", "judge"):
        assert re.search(rf"{stage} so far: \d+ calls, [1-9][\d,]* input tokens", output), output

    generated = read_jsonl(repo / "evals/synthetic.jsonl")
    assert generated, output
    for row in generated:
        (evidence,) = row["evidence"]
        assert evidence["quote"] in docs[evidence["doc_id"]]
        assert row["reference_answer"] and row["generator"].startswith("llm/smollm2/")
    answers, verdicts = (read_jsonl(repo / f"evals/{it}.jsonl") for it in ("answers", "verdicts"))
    assert {row["id"] for row in answers} == {row["id"] for row in queries + generated}
    assert [row["id"] for row in verdicts] == [row["id"] for row in answers]
    assert all("answer" in row for row in answers)
    for row in verdicts:
        scores = [] if row.get("abstained") else [row["faithfulness"], row["relevance"]]
        assert all(0 <= it["score"] <= 1 for it in scores)
    assert repo.metrics("answers")["unscored"] == 0

    before = repo.files()
    assert "so far" not in repo.stages().stderr
    assert repo.files() == before
