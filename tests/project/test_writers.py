"""Commands that change the labels take turns, and lose nothing of each other's."""

import contextlib
import os
import pty
import random
import subprocess
import sys

import pytest

from ragpin.formats.records import Record
from ragpin.labels.evalset import Label, parse_query, with_labels

from support import read_jsonl, write_jsonl

# Runs ragpin, and stops before a method is called for the file of this name, until told to go on.
STOPPING = """
import pkgutil, sys
from ragpin.cli import main

owner, method, name = pkgutil.resolve_name(sys.argv.pop(1)), sys.argv.pop(1), sys.argv.pop(1)
original = getattr(owner, method)

def stopping(self, target):
    if name in str(target):
        setattr(owner, method, original)
        print("stopped", flush=True)
        sys.stdin.readline()
    return original(self, target)

setattr(owner, method, stopping)
main()
"""
AFTER_READING = "ragpin.project.transaction:Transaction", "commit", "evalset.jsonl"
BEFORE_WRITING = "pathlib:Path", "replace", "journal"
HALF_WRITTEN = "pathlib:Path", "replace", "evalset.jsonl"
WRITERS = {
    "add": ["add", "added", "--doc", "d0.md"],
    "import": ["import", "more.jsonl"],
    "migrate": ["migrate", "--drop", "q1"],
}


@contextlib.contextmanager
def running(repo, *command, **streams):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=repo.root, text=True, **pipes | streams) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def stopped(repo, moment, *arguments):
    with running(repo, sys.executable, "-c", STOPPING, *moment, *arguments) as process:
        assert process.stdout.readline() == "stopped\n"
        yield process


def leave_labels_open(repo, *numbers):
    for number in numbers:
        repo.edit(f"data/corpus/d{number}.md", f"{number + 10} days", "365 days")


@pytest.mark.parametrize("moment", [AFTER_READING, BEFORE_WRITING], ids=["read", "write"])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_second_writer_waits_and_both_changes_stay(repo, writer, moment):
    leave_labels_open(repo, 1, 2)
    write_jsonl(repo / "more.jsonl", [{"id": "x", "query": "added", "expected_doc_ids": ["d0.md"]}])
    with (
        stopped(repo, moment, *WRITERS[writer]) as first,
        running(repo, "ragpin", "add", "second", "--doc", "d9.md") as second,
    ):
        second.stderr.readline()  # it says that it waits, or it has ended
        first.communicate("\n")
        assert first.returncode == (1 if writer == "migrate" else 0)
        assert second.wait() == 0
    texts = {row["id"]: row["query"] for row in repo.evalset}
    assert "second" in texts.values()
    assert "q1" not in texts if writer == "migrate" else "added" in texts.values()
    assert texts.keys() <= {row.get("id") for row in read_jsonl(repo / "evals/labels.lock.jsonl")}


def test_many_adds_at_once_all_arrive(repo):
    with contextlib.ExitStack() as stack:
        commands = [["ragpin", "add", f"query {number}", "--doc", "d0.md"] for number in range(6)]
        adding = [stack.enter_context(running(repo, *command)) for command in commands]
        assert [process.wait() for process in adding] == [0] * 6
    assert {row["query"] for row in repo.evalset} >= {f"query {n}" for n in range(6)}


def test_a_change_under_way_is_not_taken_for_a_crash(repo):
    with (
        stopped(repo, HALF_WRITTEN, *WRITERS["add"]) as writer,
        running(repo, "ragpin", "migrate", "--check") as reader,
    ):
        assert "Waiting" in reader.stderr.readline()
        writer.communicate("\n")
        assert "No migration is pending" in reader.communicate()[0]


def test_a_killed_writer_blocks_nobody(repo):
    with stopped(repo, HALF_WRITTEN, *WRITERS["add"]):
        pass
    repo.ragpin("add", "later", "--doc", "d0.md")
    assert {row["query"] for row in repo.evalset} >= {"added", "later"}


def test_others_write_while_a_person_thinks_at_the_prompt(repo):
    leave_labels_open(repo, 1, 2, 3)
    ours, theirs = pty.openpty()

    def next_prompt():
        screen = b""
        while b"[q]uit" not in screen:
            screen += os.read(ours, 65536)
        return screen

    with running(repo, "ragpin", "migrate", stdin=theirs, stdout=theirs, stderr=theirs) as asking:
        os.close(theirs)
        next_prompt()
        repo.ragpin(*WRITERS["add"])
        os.write(ours, b"a\n")
        next_prompt()
        repo.ragpin("migrate", "--accept", "q2", expect=1)
        os.write(ours, b"d\n")
        assert b"meanwhile" in next_prompt()
        os.write(ours, b"q\n")
        assert asking.wait(60) == 1
    os.close(ours)
    assert repo.row("added")["expected_doc_ids"] == ["d0.md"]
    assert all(
        repo.row(name)["evidence"][0]["quote"].endswith("365 days.") for name in ("q1", "q2")
    )


def test_labels_that_are_written_back_keep_their_grades():
    chance = random.Random(0)
    for _ in range(200):
        written = chance.choice([["a"], {"a": 1}, "a"])
        field = chance.choice(["expected_doc_ids", "relevant_chunk_ids"])
        query = parse_query(Record("here", 1, {"id": "q", "query": "text", field: written}))
        labels = [Label(name, chance.randrange(3)) for name in chance.sample("abc", 2)]
        labels.append(Label("d", chance.randrange(3), chunk_id="d#0"))
        assert parse_query(Record("here", 1, with_labels(query, labels))).labels == labels
