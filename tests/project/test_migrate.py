import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from ragpin.labels.evalset import made_up_id

from support import facts, new_project, read_jsonl, write_files


def records(repo):
    return sorted((repo / "evals/migrations").iterdir())


def change_facts(repo, *numbers):
    for number in numbers:
        repo.edit(f"data/corpus/d{number}.md", f"{number + 10} days", "365 days")


def outcomes(repo, expect=1):
    labels = json.loads(repo.ragpin("migrate", "--check", "--json", expect=expect).stdout)["labels"]
    return {it["query_id"]: it for it in labels if it["outcome"] != "unchanged"}


def quote(repo, query_id):
    return next(it["evidence"][0]["quote"] for it in repo.evalset if it["id"] == query_id)


def test_an_edited_fact_stops_the_pipeline_until_a_person_decides(repo):
    change_facts(repo, 1)
    (repo / "data/corpus/d2.md").unlink()
    repo.git("mv", "data/corpus/d3.md", "data/corpus/renamed.md")
    assert "ragpin migrate" in repo.dvc("repro", expect=255)
    repo.ragpin("search", "archive")
    before = repo.files()
    found = outcomes(repo)
    assert repo.files() == before
    assert {name: it["outcome"] for name, it in found.items()} == {
        "q1": "edited",
        "q2": "lost",
        "q3": "moved",
    }
    assert found["q1"]["quote"].endswith("365 days.")
    assert found["q2"]["doc_id"] is None

    assert "Number changed: 11 → 365" in repo.ragpin("migrate", expect=1).stdout
    assert set(outcomes(repo)) == {"q1", "q2"}
    repo.ragpin("migrate", "--accept", "q2", expect=2)
    repo.ragpin("migrate", "--accept", "q1", expect=1)
    assert "'11 days' no longer occurs" in repo.ragpin("migrate", "--drop", "q2").output
    assert repo.git("diff", "--numstat", "evals/evalset.jsonl").split()[:2] == ["2", "3"]

    _, record = records(repo)
    for expected in ("d3.md was renamed to renamed.md", "[-11-] {+365+}", "q2: lost, dropped"):
        assert expected in record.read_text()
    assert "Still open" not in record.read_text()
    report = repo.ragpin("gate").stdout
    assert "Removed (1): q2" in report
    assert "Relabelled" not in report


def test_trying_five_sizes_leaves_one_record_and_going_back_restores_the_lock(repo):
    lock = (repo / "evals/labels.lock.jsonl").read_bytes()
    for size in (60, 80, 100, 120, 140):
        repo.set(chunk__size=size)
        repo.stages(until="labels")
    repo.ragpin("migrate")
    assert "chunk.size: 800 → 140" in records(repo)[1].read_text()
    assert len(records(repo)) == 2
    repo.set(chunk__size=800)
    repo.ragpin("migrate")
    assert (repo / "evals/labels.lock.jsonl").read_bytes() == lock


def test_an_edit_that_leaves_labels_and_chunks_alone_needs_no_migration(repo):
    repo.edit("data/corpus/d1.md", "# Page 1", "\n\n# Page 1")
    assert outcomes(repo, expect=0) == {}
    repo.stages()
    repo.ragpin("gate")


def test_a_new_chunker_is_a_migration_even_for_document_labels(tmp_path):
    rows = [{"id": "q", "query": "archive", "expected_doc_ids": ["d0.md"]}]
    repo = new_project(tmp_path, facts(3)[0], rows)
    repo.set(chunk__kind="fixed")
    assert "another chunker" in repo.ragpin("migrate", "--check", expect=1).stdout


def test_chunk_ids_become_evidence_and_other_lines_keep_their_bytes(repo):
    (hit,) = json.loads(repo.ragpin("search", "page 7", "--k", 1, "--json").stdout)
    path = repo / "evals/evalset.jsonl"
    kept = (
        b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").replace(b": ", b":") + b"\r\n"
    )
    row = {"id": 7, "query": "page 7", "relevant_chunk_ids": [hit["chunk_id"]], "owner": "docs"}
    path.write_bytes(kept + json.dumps(row).encode())
    repo.ragpin("migrate")
    assert path.read_bytes().startswith(kept)
    evidence = [{"doc_id": "d7.md", "quote": hit["text"], "start": 0}]
    assert repo.evalset[-1] == {"id": 7, "query": "page 7", "owner": "docs", "evidence": evidence}


@pytest.mark.slow
def test_unanchored_rows_are_worked_through(tmp_path):
    docs, queries = facts(4)
    right = [it["evidence"][0]["quote"] for it in queries]
    queries[1]["evidence"][0]["quote"] = right[1].replace("keeps", "holds")
    queries[2]["evidence"][0]["doc_id"] = "wrong.md"
    queries[3]["evidence"][0]["quote"] = "nothing of the kind"
    queries[1]["reason"] = "ticket 4411"
    repo = new_project(tmp_path, docs, queries)
    assert "3 rows left" in repo.ragpin("migrate", "--check").stdout
    repo.ragpin("migrate", "--accept", "q1", "--accept", "q2", "--drop", "q3")
    expected = facts(3)[1]
    expected[1]["reason"] = "ticket 4411"
    assert repo.evalset == expected
    assert not (repo / "evals/unanchored.jsonl").exists()
    assert repo.metrics()["queries"] == 3


def hear_ctrl_c():
    """A job in the background hands down that the signal is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def test_in_a_terminal_progress_survives_ctrl_c(repo):
    change_facts(repo, 1, 2, 3, 4)
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        ["ragpin", "migrate"],
        cwd=repo.root,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        preexec_fn=hear_ctrl_c,
    )
    os.close(theirs)
    for key in (b"a\n", b"s\n", b"d\n", None):
        screen = b""
        while b"[q]uit" not in screen:
            screen += os.read(ours, 65536)
        assert b"{+365+}" in screen
        # Python misses a signal that comes between the prompt and its wait for input.
        while psutil.Process(child.pid).status() != psutil.STATUS_SLEEPING:
            time.sleep(0.01)
        os.write(ours, key) if key else child.send_signal(signal.SIGINT)
    assert child.wait(60) == 1
    os.close(ours)
    assert set(outcomes(repo)) == {"q2", "q4"}
    assert quote(repo, "q1").endswith("365 days.")
    assert "q3" not in {it["id"] for it in repo.evalset}


class Crash(BaseException):
    pass


@pytest.mark.parametrize("renames", range(4))
def test_a_crash_leaves_the_old_state_or_the_new(repo, monkeypatch, renames):
    change_facts(repo, 1, 2)
    before, replace, left = repo.files(), Path.replace, iter(range(renames))

    def failing(draft, target):
        if next(left, None) is None:
            raise Crash
        return replace(draft, target)

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Path, "replace", failing)
        repo.ragpin("migrate", "--accept", "q1")
    if renames == 0:
        assert repo.files() == before
        return
    assert "interrupted" in repo.ragpin("gate", expect=2).output
    repo.ragpin("migrate", expect=1)
    assert set(outcomes(repo)) == {"q2"}
    assert "q1: edited, accepted" in records(repo)[1].read_text()


def test_a_merge_loses_neither_sides_decisions(repo):
    change_facts(repo, 1)
    repo.ragpin("add", "first page", "--doc", "d0.md", "--id", "ours")
    repo.ragpin("migrate", "--accept", "q1")
    repo.commit()
    repo.git("checkout", "main")
    change_facts(repo, 2)
    repo.set(chunk__size=150)
    repo.ragpin("add", "last page", "--doc", "d99.md", "--id", "theirs")
    repo.ragpin("migrate", "--accept", "q2")
    repo.commit()
    repo.git("checkout", "change")
    conflicts = repo.git("merge", "main", expect=1)
    assert all(
        f"conflict in {it}" in conflicts for it in ("dvc.lock", "evals/labels.lock", "metrics")
    )

    repo.ragpin("migrate")
    assert not any(b"<<<<<<<" in content for content in repo.files().values())
    assert quote(repo, "q1").endswith("365 days.")
    assert quote(repo, "q2").endswith("365 days.")
    assert {"ours", "theirs"} <= {it["id"] for it in repo.evalset}
    repo.commit()
    report = json.loads(repo.ragpin("gate", "--format", "json", expect=None).stdout)
    assert [it["relabelled"] for it in report["comparisons"]] == [[], []]


@pytest.mark.slow
def test_a_merge_of_a_rechunk_and_an_edit(repo):
    repo.set(chunk__size=60)
    repo.ragpin("migrate")
    repo.commit()
    repo.git("checkout", "main")
    repo.edit("data/corpus/d1.md", "# Page 1", "# Page one")
    repo.ragpin("migrate")
    repo.commit()
    repo.git("checkout", "change")
    repo.dvc("checkout")
    repo.git("merge", "main", expect=1)
    repo.ragpin("migrate")
    assert "stale" not in repo.ragpin("gate", expect=None).stdout


def test_a_reference_answer_that_an_accepted_edit_outdates_is_reported(repo):
    repo.evalset = [it | {"reference_answer": "It is 11 days."} for it in repo.evalset]
    change_facts(repo, 1, 2)
    output = repo.ragpin("migrate", "--accept", "q1", expect=1).stdout
    assert "q1: reference_answer has 11, which" in output
    assert "reference_answer has 11" in records(repo)[-1].read_text().replace("\\", "")


def test_add_locks_its_own_query_and_accepts_nothing_else(repo):
    change_facts(repo, 1)
    repo.ragpin("add", "which page is fifth", "--quote", "for 15 days", "--tag", "support")
    evidence = [{"doc_id": "d5.md", "quote": "for 15 days"}]
    assert repo.row("which page is fifth") == {
        "id": (added := made_up_id("which page is fifth")),
        "query": "which page is fifth",
        "tags": ["support"],
        "evidence": evidence,
    }
    assert added in {row.get("id") for row in read_jsonl(repo / "evals/labels.lock.jsonl")}
    assert set(outcomes(repo)) == {"q1"}

    before = repo.files()
    assert "Choose one with --doc" in repo.ragpin("add", "x", "--quote", "archive", expect=2).stderr
    assert (
        "not in d5.md"
        in repo.ragpin("add", "x", "--doc", "d5.md", "--quote", "zzz", expect=2).stderr
    )
    assert (
        "already used" in repo.ragpin("add", "x", "--doc", "d5.md", "--id", "q1", expect=2).stderr
    )
    assert repo.files() == before


def test_lint(repo):
    def problems():
        found = json.loads(repo.ragpin("lint", "--json", expect=None).stdout)["problems"]
        return {it["check"]: it["message"] for it in found}

    assert set(problems()) == {"small", "dominant"}
    repo.ragpin("lint", "--ignore", "small", "--ignore", "dominant")
    rows = repo.evalset
    rows[1]["query"] = quote(repo, "q1")
    rows[2]["query"] += " for someone@example.com"
    repo.evalset = [*rows, rows[3] | {"id": "again", "query": rows[3]["query"].title() + "?"}]
    write_files(repo / "data/corpus", {"new.md": "Nobody asks about this."})
    repo.set(gate__floors={"context.precision": 0.9})
    repo.stages()
    found = problems()
    assert "q1 copies" in found["copy"]
    assert "q2 seems to hold an e-mail address" in found["private"]
    assert "again is a near-duplicate of q3" in found["duplicate"]
    assert "new.md" in found["uncovered"]
    assert "above today's" in found["floor"]
