"""A team's own labels, chunker and embedding server, and the sweep."""

import json
import re
import shutil
import zlib

import pyarrow.parquet as pq
import pytest

from support import Repo, read_jsonl, serving, write_files


def test_import_appends_locks_and_reports_what_it_could_not_anchor(repo):
    sheet = "Question;Document;Quote\nWhich is five?;d5;for 15 days\nAnd this?;d6.md;not there\n"
    write_files(repo.root, {"sheet.csv": sheet})
    output = repo.ragpin("import", "sheet.csv").stdout
    assert "Imported 1 query" in output
    assert "the quote is not in d6.md" in output
    assert repo.row("Which is five?")["evidence"] == [{"doc_id": "d5.md", "quote": "for 15 days"}]
    assert len(read_jsonl(repo / "evals/unanchored.jsonl")) == 1
    repo.ragpin("migrate", "--check")
    before = repo.files()
    assert "2 were there already" in repo.ragpin("import", "sheet.csv").stdout
    write_files(repo.root, {".git/clash.csv": "id,query,doc\nq1,Other?,d1.md\n"})
    assert "--prefix" in repo.ragpin("import", ".git/clash.csv", expect=2).stderr
    assert repo.files() == before


def test_a_beir_export_starts_another_project(repo, tmp_path):
    repo.ragpin("export", "beir", tmp_path / "beir")
    inputs = "--corpus", "beir/corpus.jsonl", "--evalset", "beir", "--set", "synth.kind=none"
    Repo(tmp_path).ragpin("init", "other", *inputs, "--no-run")
    other = Repo(tmp_path / "other")
    other.stages()
    assert other.metrics()["doc"] == repo.metrics()["doc"]


@pytest.mark.slow
def test_editing_a_python_chunker_reruns_it(repo):
    write_files(repo.root, {"cutter.py": "def cut(text):\n    return text.split('\\n\\n')\n"})
    repo.set(chunk={"kind": "python", "target": "cutter:cut"})
    repo.ragpin("migrate")
    assert len(pq.read_table(repo / "data/build/chunks.parquet")) == 400
    repo.edit("cutter.py", "text.split('\\n\\n')", "[text]")
    assert "chunk.code" in repo.ragpin("gate", expect=2).stdout
    repo.dvc("repro", "chunk")
    assert len(pq.read_table(repo / "data/build/chunks.parquet")) == 100
    repo.edit("cutter.py", "[text]", "1 / 0")
    assert (
        "failed on d0.md: ZeroDivisionError"
        in repo.run("ragpin", "stage", "chunk", expect=2).stderr
    )


@pytest.mark.parametrize("kind", ["dense", "hybrid"])
def test_embeddings_are_cached_by_content_and_the_cache_changes_no_result(repo, kind):
    seen = []

    def server(method, path, body):
        seen.extend(body["input"])
        vectors = [[0.0] * 512 for _ in body["input"]]
        for vector, text in zip(vectors, body["input"], strict=True):
            for word in re.findall(r"\b[a-z]{8}\b", text.lower()):
                vector[zlib.crc32(word.encode()) % 512] = 1
        return 200, {
            "data": [{"index": at, "embedding": it} for at, it in enumerate(vectors)][::-1]
        }

    with serving(server) as url:
        repo.set(index={"kind": kind, "model": "words", "base_url": url}, synth__kind="none")
        repo.stages()
        assert repo.metrics()["doc"]["recall@5"] > 0.7
        seen.clear()
        repo.edit("data/corpus/d0.md", "Page", "Leaf")
        repo.stages()
        assert [text[:6] for text in seen] == ["# Leaf"]
        warm = repo.files()
        shutil.rmtree(repo / ".ragpin")
        repo.stages()
        assert repo.files() == warm


def test_a_server_that_returns_too_few_vectors(repo):
    with serving(lambda *_: (200, {"data": [{"index": 0, "embedding": [1.0]}]})) as url:
        repo.set(index={"kind": "dense", "model": "words", "base_url": url})
        assert "one finite vector for each" in repo.ragpin("stage", "index", expect=2).stderr


@pytest.mark.slow
def test_a_sweep_agrees_with_the_pipeline_and_leaves_the_workspace_alone(repo):
    repo.set(context__chars=100)
    before = repo.files()
    grid = "chunk.size=40,60", "context.chars=100,null"
    ranked = json.loads(repo.ragpin("sweep", *grid, "--json").stdout)["points"]
    output = repo.ragpin("sweep", *grid).stdout
    assert repo.files() == before
    assert len(ranked) == 5
    assert "confirmed" in output
    assert "runner-up" in output
    assert "<circle" in (repo / ".ragpin/sweep.html").read_text()
    assert "Did you mean 'size'" in repo.ragpin("sweep", "chunk.sise=1", expect=2).stderr

    repo.dvc("exp", "run", "--set-param", "chunk.size=40")
    (point,) = (it for it in ranked if it["params"] == {"chunk.size": 40, "context.chars": 100})
    assert point["means"]["context.precision"] == repo.metrics()["context"]["precision"]
