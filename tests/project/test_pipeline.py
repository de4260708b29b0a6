import json
import shutil

import pyarrow.parquet as pq

from support import Repo, facts, new_project, read_jsonl, write_files, write_jsonl


def ran(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]


def test_a_fresh_clone_rebuilds_the_same_bytes_and_then_does_nothing(repo, tmp_path):
    repo.git("clone", "-c", "core.autocrlf=true", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.ragpin("gate")  # needs no DVC cache
    assert {"snapshot", "score"} <= set(ran(clone.dvc("repro", "--force")))
    assert clone.git("status", "--porcelain") == ""
    assert ran(clone.dvc("repro")) == []
    clone.run("sha256sum", "-c", "data/corpus.snapshot.sha256")
    clone.dvc("plots", "show")


def test_the_outputs_are_as_documented(repo):
    snapshot = {
        it["id"]: it["text"] for it in read_jsonl(repo / "data/build/corpus.snapshot.jsonl")
    }
    assert list(snapshot) == sorted(facts()[0])
    chunks = pq.read_table(repo / "data/build/chunks.parquet")
    assert chunks.column_names == ["chunk_id", "doc_id", "start", "end", "text"]
    assert all(
        snapshot[it["doc_id"]][it["start"] : it["end"]] == it["text"] for it in chunks.to_pylist()
    )
    metrics = repo.metrics()
    assert (metrics["queries"], metrics["doc"]["recall@5"], metrics["context"]["recall"]) == (
        100,
        1,
        1,
    )
    assert metrics["slices"]["billing"]["queries"] == 20
    assert metrics["synthetic"]["queries"] == 200
    assert "keeps records" not in (repo / "metrics/retrieval.queries.jsonl").read_text()
    assert "analytics = false" in (repo / ".dvc/config").read_text()


def test_a_regrade_reruns_scoring_but_not_the_retriever(repo):
    rows = repo.evalset
    rows[0]["evidence"][0]["grade"] = 2
    repo.evalset = rows
    stages = ran(repo.dvc("repro"))
    assert "score" in stages
    assert "retrieve" not in stages


def test_rechunking_runs_through_and_the_gate_waits_for_the_migration(repo):
    generated = repo.generated()
    repo.set(chunk__size=120)
    assert "stale" in repo.ragpin("gate", expect=2).output
    assert "migration is pending" in repo.dvc("repro")
    assert "ragpin migrate" in repo.ragpin("gate", expect=2).output
    assert "ragpin migrate" in repo.ragpin("accept", "--reason", "x", expect=2).output
    repo.ragpin("migrate")
    assert repo.ragpin("gate", expect=None).exit_code in (0, 1)
    assert repo.generated() == generated


def test_scoring_alone_cannot_make_stale_results_look_fresh(repo):
    repo.set(index__k1=2.0)
    repo.dvc("repro", "--force", "--single-item", "score")
    assert "index.k1" in repo.ragpin("gate", expect=2).output


def test_line_endings_and_the_corpus_format_leave_the_checksum_alone(repo):
    def checksum():
        repo.stages(until="snapshot")
        return (repo / "data/corpus.snapshot.sha256").read_text()

    docs, before = facts()[0], checksum()
    crlf = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in docs.items()}
    write_files(repo / "data/corpus", crlf | {".hidden.md": "x", "logo.png": b"\x89"})
    assert checksum() == before
    rows = [
        {"id": name, "text": text.replace("\n", "\r\n")} for name, text in reversed(docs.items())
    ]
    write_jsonl(repo / "corpus.jsonl", rows)
    repo.set(corpus__path="corpus.jsonl")
    assert checksum() == before


def test_empty_documents_are_counted(repo):
    write_files(repo / "data/corpus", {"blank.md": " \n"})
    assert "1 empty document: blank.md" in repo.stages(until="snapshot").stderr


def test_search_and_show(repo):
    query = repo.evalset[3]["query"]
    shutil.rmtree(repo / "data/build")
    (hit,) = json.loads(repo.ragpin("search", query, "--k", 1, "--json").stdout)
    assert (hit["doc_id"], hit["text"]) == ("d3.md", facts()[0]["d3.md"].strip())
    assert "rank 1, in the context" in repo.ragpin("show", "q3").stdout
    assert "Did you mean" in repo.ragpin("show", "q333", expect=2).stderr


def test_init_sets_aside_rows_that_it_cannot_anchor(tmp_path):
    docs, queries = facts(4)
    queries[1]["evidence"][0]["quote"] = "nothing of the kind"
    queries[2]["expected_doc_ids"] = ["gone.md"]
    project = new_project(tmp_path, docs, queries, "--no-run")
    assert project.evalset == [queries[0], queries[3]]
    first, second = read_jsonl(project / "evals/unanchored.jsonl")
    assert "not in d1.md" in first["reason"]
    assert "gone.md" in second["reason"]
    assert not (project / "dvc.lock").exists()
    assert project.git("branch", "--show-current") == "main\n"


def test_ids_are_strings(tmp_path):
    docs = [{"id": 7, "text": "seven"}, {"id": "007", "text": "bond"}, {"id": "NA", "text": "none"}]
    write_jsonl(tmp_path / "docs.jsonl", docs)
    rows = [{"id": it["id"], "query": it["text"], "expected_doc_ids": [it["id"]]} for it in docs]
    write_jsonl(tmp_path / "labels.jsonl", rows)
    Repo(tmp_path).ragpin("init", "--corpus", "docs.jsonl", "--evalset", "labels.jsonl", "--no-run")
    project = Repo(tmp_path)
    project.stages()
    results = read_jsonl(project / "metrics/retrieval.queries.jsonl")[1:]
    assert {it["id"]: it["measures"]["doc.mrr@10"] for it in results} == {"7": 1, "007": 1, "NA": 1}
    assert "chunk" not in project.metrics()
