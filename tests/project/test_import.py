import pandas as pd
import pytest

from support import Repo, facts, read_jsonl, write_files, write_jsonl


@pytest.mark.parametrize("command", ["import", "init"])
def test_a_workbook_is_accounted_for(command, tmp_path, request):
    sheets = {
        "Billing": {"question": ["a", "b"], "document": ["d1.md", "gone.md"], "owner": ["x", "y"]},
        "Keys": {"question": ["c", "d"], "Relevant document": ["d2.md", "lost.md"]},
        "Notes": {"Read me": ["first"]},
    }
    path = tmp_path / "labels.xlsx"
    with pd.ExcelWriter(path) as book:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
    if command == "import":
        repo = request.getfixturevalue("repo")
        output = repo.ragpin("import", path).output
    else:
        write_files(tmp_path / "docs", facts(3)[0])
        arguments = "new", "--corpus", "docs", "--evalset", path, "--no-run"
        output = Repo(tmp_path).ragpin("init", *arguments).output
        repo = Repo(tmp_path / "new")
    assert [row["query"] for row in repo.evalset if len(row["query"]) == 1] == ["a", "c"]
    assert [row["query"] for row in read_jsonl(repo / "evals/unanchored.jsonl")] == ["b", "d"]
    for expected in (
        "sheet Billing: 2 rows",
        "no measure reads: owner",
        "sheet Keys: 2 rows",
        "Relevant document as expected_doc_ids",
        f"Did not read {path}, sheet Notes",
        "4 rows gave 4 queries",
    ):
        assert expected in output


def test_a_changed_answer_to_a_known_query_is_named(repo, tmp_path):
    row = {"id": "x", "query": "Q", "expected_doc_ids": ["d1.md"], "expected_answer": "A"}
    path = write_jsonl(tmp_path / "a.jsonl", [row])
    repo.ragpin("import", path)
    assert "not taken" not in repo.ragpin("import", path).stdout
    write_jsonl(path, [row | {"expected_answer": "B"}])
    assert "another reference_answer for 1 of those" in repo.ragpin("import", path).stdout
    assert repo.row("x")["reference_answer"] == "A"


def test_a_refused_file_changes_nothing(repo, tmp_path):
    before = repo.files()
    write_files(tmp_path, {"a.csv": "question,document,answer\nQ,d1.md,A\nQ,d1.md,B\n"})
    assert "a.csv:3" in repo.ragpin("import", tmp_path / "a.csv", expect=2).stderr
    assert repo.files() == before
