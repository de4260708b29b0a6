import json
import socket
import subprocess
import threading
import time
from contextlib import suppress

import psutil
import pyarrow.parquet as pq
import pytest

from support import serving, write_files

SCRIPT = """
import argparse, json, pathlib
parser = argparse.ArgumentParser()
parser.add_argument("query")
parser.add_argument("--k", type=int)
asked = parser.parse_args()
pathlib.Path(".git/asked").write_text(asked.query)
name = asked.query.split()[3:4]
docs = pathlib.Path("data/corpus").iterdir()
found = [it.name for it in docs if name and name[0] in it.read_text()]
print(json.dumps(found))
"""


def use_function(repo, body, **settings):
    write_files(
        repo.root, {"mine/finder.py": f"import os, time\ndef find(query, k):\n    {body}\n"}
    )
    repo.set(retriever={"kind": "python", "target": "mine.finder:find", **settings})


def use_script(repo, text):
    write_files(repo.root, {"retrieve.py": text})
    repo.set(retriever={"kind": "command", "cmd": "python -S retrieve.py"})


def test_a_script_is_scored_and_fails_the_gate_once_it_returns_nothing(repo):
    use_script(repo, SCRIPT)
    repo.set(synth__kind="none", retriever__concurrency=2)
    repo.dvc("repro")
    assert repo.metrics()["doc"]["recall@5"] == 1
    assert "context" not in repo.metrics()
    assert "lack chunk.recall@5" in repo.ragpin("gate", expect=2).output
    repo.ragpin("accept", "--reason", "Our own retriever")
    assert "hits are only document IDs" in repo.ragpin("gate").stdout

    use_script(repo, "print('[]')")
    assert "retriever.code" in repo.ragpin("gate", expect=2).output
    repo.dvc("repro")
    report = repo.ragpin("gate", expect=1).stdout
    assert "Expected d0.md" in report
    assert "Got nothing" in report


@pytest.mark.parametrize("query", ["--force", "-k", "$(touch x) `y`; *", "naïve 中文"])
def test_a_query_reaches_a_script_as_text(repo, query):
    use_script(repo, SCRIPT)
    repo.ragpin("search", "--", query)
    assert (repo / ".git/asked").read_text() == query


@pytest.mark.parametrize(
    ("hit", "span"),
    [
        ("'d1.md'", [None, None]),
        ("{'doc_id': 'd1.md', 'start': 2, 'end': 6, 'score': 1.5}", [2, 6]),
        ("{'doc_id': 'd1.md', 'text': 'Page\\n1'}", [2, 8]),
    ],
)
def test_hits_are_placed_and_prints_do_no_harm(repo, hit, span):
    use_function(repo, f"print('noise'); return [{hit}]")
    (found,) = json.loads(repo.ragpin("search", "x", "--json").stdout)
    assert [found["doc_id"], found["start"], found["end"]] == ["d1.md", *span]


def test_our_chunk_ids_are_hits(repo):
    (ours,) = json.loads(repo.ragpin("search", "page 1", "--k", 1, "--json").stdout)
    use_function(repo, f"return [{ours['chunk_id']!r}]")
    assert json.loads(repo.ragpin("search", "x", "--json").stdout) == [ours | {"score": None}]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("raise KeyError('boom')", "stderr: KeyError: 'boom'"),
        ("os._exit(3)", "exited with status 3"),
        ("time.sleep(60)", "timed out"),
        ("return None", "Return a list"),
        ("return ['gone.md']", "live index"),
        ("return [{'doc_id': 'd1.md', 'score': float('nan')}]", "score is nan"),
        ("return [{'doc_id': 'd1.md', 'start': 0, 'end': 9999}]", "no span of d1.md"),
        (
            "return [{'doc_id': 'd1.md', 'start': 0, 'end': 4, 'text': 'else'}]",
            "not have this text",
        ),
        ("return [{'doc_id': 'd1.md', 'text': 'elsewhere'}]", "is not in d1.md"),
    ],
)
def test_a_retriever_error_is_an_error_that_names_the_query(repo, body, expected):
    use_function(repo, body, timeout=1 if "sleep" in body else 60)
    message = repo.ragpin("stage", "retrieve", expect=2).stderr
    assert "query q0" in message
    assert expected in message


LEAVES_A_CHILD = """
import pathlib, subprocess, sys
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(90)"])
pathlib.Path(".git/child").write_text(str(child.pid))
"""


@pytest.mark.parametrize(
    ("mode", "ending", "expected"),
    [("once", "print('[]')", 0), ("once", "child.wait()", 2), ("jsonl", "", 2)],
)
def test_a_child_that_a_command_leaves_is_not_waited_for(repo, mode, ending, expected):
    use_script(repo, LEAVES_A_CHILD + ending)
    repo.set(retriever={"mode": mode, "timeout": 3})
    search = subprocess.run(["ragpin", "search", "x"], cwd=repo.root, timeout=60)
    assert search.returncode == expected
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(int((repo / ".git/child").read_text())).status() == "zombie"


def test_a_reply_that_trickles_times_out(repo):
    def trickle(listener):
        connection, _ = listener.accept()
        with connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 42\r\n\r\n[")
            for byte in b" " * 40 + b"]":
                time.sleep(0.1)
                connection.sendall(bytes([byte]))
            connection.recv(65536)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=[listener], daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        repo.set(retriever={"kind": "http", "url": url, "timeout": 1})
        assert "timed out after 1 s" in repo.ragpin("search", "x", expect=2).stderr


def test_log_noise_on_a_scripts_stdout(repo):
    use_script(repo, "print('Loading…'); print('[]')")
    assert "logs on stderr" in repo.ragpin("stage", "retrieve", expect=2).stderr


RESIDENT = """
import json, os, sys
for line in sys.stdin:
    print(json.dumps([{"doc_id": "d1.md", "score": os.getpid()}]), flush=True)
"""


def test_a_resident_command_starts_once_per_slot(repo):
    use_script(repo, RESIDENT)
    repo.set(retriever={"mode": "jsonl", "concurrency": 2})
    repo.ragpin("stage", "retrieve")
    run = pq.read_table(repo / "data/build/run.parquet")
    assert len(run) == 300
    assert len(run["score"].unique()) <= 2


def test_http(repo, monkeypatch):
    monkeypatch.setenv("SEARCH_KEY", "secret-key-123")

    def service(method, path, body):
        if body["query"] == "fail":
            return 401, {"error": f"bad {service.headers['Authorization']}"}
        return 200, {"data": {"hits": [f"d{body['k']}.md"]}}

    with serving(service) as url:
        repo.set(
            retriever={
                "kind": "http",
                "url": url,
                "api_key_env": "SEARCH_KEY",
                "field": "data.hits",
            }
        )
        assert "1. d3.md" in repo.ragpin("search", "x", "--k", 3).stdout
        assert "answered 401" in (message := repo.ragpin("search", "fail", expect=2).stderr)
        assert "bad Bearer [key]" in message
    assert "cannot be reached" in repo.ragpin("search", "x", expect=2).stderr


def test_an_exported_run_scores_the_same_as_a_retriever_and_in_eval(repo):
    repo.set(chunk__size=60)
    repo.stages()
    expected = repo.metrics()
    repo.ragpin("export", "run", "run.txt", "--chunks")
    repo.ragpin("export", "qrels", "qrels.txt", "--chunks")
    assert "exists" in repo.ragpin("export", "csv", "evals/evalset.jsonl", expect=2).stderr
    found = json.loads(
        repo.ragpin("eval", "qrels.txt", "run.txt", "-m", "ndcg@10", "--json").stdout
    )
    assert found["measures"]["ndcg@10"] == pytest.approx(expected["chunk"]["ndcg@10"], abs=1e-6)
    repo.set(retriever={"kind": "run", "path": "run.txt"})
    repo.stages()
    del expected["synthetic"]
    assert repo.metrics() == expected


@pytest.mark.parametrize(
    ("body", "code", "expected"),
    [
        ("return ['d1.md']", 0, "It is deterministic"),
        ("return [f'd{time.time_ns() // 1000 % 97}.md']", 1, "not deterministic"),
        ("return ['live.md']", 1, "does not match the snapshot"),
        ("return []", 1, "returned nothing"),
    ],
)
def test_doctor(repo, body, code, expected):
    use_function(repo, body)
    assert expected in repo.ragpin("doctor", expect=code).stdout
