"""Bad input gets one message with the place and the fix, exit 2, and changes no user file."""

import shutil

import pytest

from support import Repo, write_files, write_jsonl


def refusal(repo):
    def users_files():
        derived = ("metrics/", "data/corpus.snapshot", "evals/synthetic")
        return {name: it for name, it in repo.files().items() if not name.startswith(derived)}

    before = users_files()
    message = repo.stages(expect=2).stderr
    assert message.count("Error:") == 1
    assert users_files() == before
    return message


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('{"id": "x", "query": ', "one complete JSON object per line"),
        ("[1, 2]", "one complete JSON object per line"),
        (
            '{"id": "q3", "query": "a", "unanswerable": true}',
            "already used at evals/evalset.jsonl:4",
        ),
        ('{"id": "x", "query": "a", "expected_doc_ids": ["D3.md"]}', "Did you mean 'd3.md'"),
        (
            '{"id": "x", "query": "a", "expected_docs": ["d3.md"]}',
            "Did you mean 'expected_doc_ids'",
        ),
        ('{"id": "x", "querry": "a", "unanswerable": true}', "Did you mean 'query'"),
        ('{"id": "x", "query": "a", "expected_doc_ids": {"d3.md": -1}}', "grade is -1"),
        ('{"id": "x", "query": "a", "evidence": [{"doc_id": "d3.md", "quote": " "}]}', "quote is"),
        (
            '{"id": "x", "query": "a", "evidence": [{"doc_id": "d3.md", "quote": "zzz"}]}',
            "not in d3",
        ),
        (
            '{"id": "x", "query": "a", "expected_doc_ids": ["d3.md"], "unanswerable": true}',
            "Remove",
        ),
    ],
)
def test_a_bad_row_of_the_eval_set(repo, line, expected):
    with (repo / "evals/evalset.jsonl").open("a") as file:
        print(line, file=file)
    message = refusal(repo)
    assert "evals/evalset.jsonl:101" in message
    assert expected in message


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"chunk__szie": 5}, "chunk.szie is not a param. Did you mean 'size'?"),
        ({"chunk__overlap": 800}, "chunk.overlap (800) must be smaller than chunk.size (800)"),
        ({"chunk__size": "big"}, "chunk.size has a bad value"),
        ({"chunk__kind": "recursiv"}, "Did you mean 'recursive'?"),
        ({"index__language": "germn"}, "Did you mean 'german'?"),
        ({"gate__max_drop": 5}, "gate.max_drop has a bad value"),
        ({"gate__floors": {"doc.sucess@5": 0.5}}, "Did you mean 'doc.success@5'?"),
        ({"retriever__kind": "python"}, "needs retriever.target"),
        ({"retriever__target": "app:find"}, "would ignore retriever.target"),
        ({"retriever__path": "today.run"}, "Set retriever.kind to run"),
        ({"chunk__target": "app:cut"}, "Set chunk.kind to python"),
        ({"answer__cmd": "./ask"}, "Set answer.kind to command"),
        ({"judge": {"kind": "llm", "model": "m", "url": "http://127.0.0.1:1"}}, "judge.base_url"),
    ],
)
def test_a_bad_param(repo, params, expected):
    repo.set(**params)
    message = refusal(repo)
    assert "params.yaml" in message
    assert expected in message


def test_what_another_kind_would_read_may_stay(repo):
    repo.set(answer={"kind": "none", "cmd": "./ask"}, index={"kind": "tfidf", "k1": 2})
    repo.set(retriever={"kind": "python", "target": "absent:find"})
    repo.ragpin("probe", "--set", "retriever.kind=builtin")


@pytest.mark.parametrize("value", ["[" * 5000 + "]" * 5000, "2026-13-45"], ids=["deep", "date"])
def test_yaml_that_the_parser_stumbles_on(repo, value):
    repo.edit("params.yaml", "seed: 0", f"seed: {value}")
    assert "Correct the YAML" in refusal(repo)


def test_nothing_to_score(repo):
    repo.evalset = []
    repo.set(synth__kind="none")
    assert "evals/evalset.jsonl holds no labelled queries" in refusal(repo)


def test_an_empty_corpus(repo):
    shutil.rmtree(repo / "data/corpus")
    write_files(repo / "data/corpus", {"a.md": ""})
    assert "data/corpus holds no text" in refusal(repo)


def test_a_document_that_is_not_utf8(repo):
    write_files(repo / "data/corpus", {"old.txt": "one\ncafé".encode("latin-1")})
    assert "old.txt:2: this is not UTF-8" in refusal(repo)


def test_duplicate_document_ids(repo):
    write_jsonl(repo / "docs.jsonl", [{"id": 7, "text": "a"}, {"id": "7", "text": "b"}])
    repo.set(corpus__path="docs.jsonl")
    assert "docs.jsonl:2: the document ID '7' is already used at docs.jsonl:1" in refusal(repo)


def test_init_writes_nothing_when_its_input_is_bad(tmp_path):
    write_files(tmp_path, {"docs/a.md": "text", "labels.jsonl": "{"})
    Repo(tmp_path).ragpin("init", "new", "--corpus", "docs", "--evalset", "labels.jsonl", expect=2)
    assert not (tmp_path / "new").exists()


def test_a_lock_that_only_git_has(repo):
    (repo / "evals/labels.lock.jsonl").unlink()
    for command in ("gate", "migrate"):
        output = repo.ragpin(command, expect=2).output
        assert "git checkout HEAD -- evals/labels.lock.jsonl" in output


def test_results_of_a_later_release(repo):
    repo.edit("evals/baseline.jsonl", '"version":1', '"version":2')
    assert "Upgrade ragpin" in repo.ragpin("gate", expect=2).output
