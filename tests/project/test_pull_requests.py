"""A week of pull requests. Each commits only what its author wrote, and CI judges the merge."""

import json
import random
import shutil

import pytest

from support import break_queries, facts, serving, write_files

FACT = "data/corpus/d1.md"


def paste(repo, report):
    lines = {decision["id"]: json.loads(decision["line"]) for decision in report["decisions"]}
    repo.evalset = [lines.get(row["id"], row) for row in repo.evalset]


def is_paired(report):
    apart = [view[how] for view in report["comparisons"] for how in ("removed", "relabelled")]
    return len(report["comparisons"]) == 2 and not any(apart)


def test_edits_by_people_who_cannot_run_the_pipeline(forge):
    with forge.branch("edits") as repo:
        repo.edit("data/corpus/d0.md", "Page", "Leaf")
        write_files(repo / "data/corpus", {"new.md": "A page about something else."})
        repo.git("mv", "data/corpus/d3.md", "data/corpus/renamed.md")
        repo.edit("requirements-ragpin.txt", "numpy==", "numpy>=")
        by_hand = {"id": "mine", "query": "page 7", "expected_doc_ids": ["d7.md"]}
        repo.evalset = [*repo.evalset, by_hand]
    report = forge.ci("edits", 0)
    assert is_paired(report)
    assert {"Labels, moved (1): q3", "Labels, new (1): mine"} <= set(report["changed"])
    assert "metrics/retrieval.json  queries" in report["output"]

    # The lock and the record now lag, and the next change is still measured against all of it.
    forge.merge("edits")
    with forge.branch("next") as repo:
        repo.git("mv", "data/corpus/renamed.md", "data/corpus/again.md")
    report = forge.ci("next", 0)
    assert is_paired(report)
    assert report["comparisons"][0]["added"] == []
    assert [line for line in report["changed"] if "Labels" in line] == ["Labels, moved (1): q3"]


def test_a_changed_fact_needs_a_line_to_be_pasted(forge):
    forge.repo.evalset = [row | {"reference_answer": "11 days"} for row in forge.repo.evalset]
    forge.pin()
    with forge.branch("fact") as repo:
        repo.edit(FACT, "11 days", "365 days")
    report = forge.ci("fact", 2)
    (decision,) = report["decisions"]
    assert "[-11-] {+365+}" in decision["diffs"][0]
    for expected in (
        "reference_answer has 11",
        "answer_must_contain has '11 days'",
        decision["line"],
    ):
        assert expected in report["output"]
    with forge.branch("pasted", "fact") as repo:
        paste(repo, report)
    assert is_paired(forge.ci("pasted", 0))

    # A second change of it is asked about again, and stays paired too.
    forge.merge("pasted")
    with forge.branch("again") as repo:
        repo.edit(FACT, "365 days", "400 days")
    report = forge.ci("again", 2)
    assert "[-365-] {+400+}" in report["decisions"][0]["diffs"][0]
    with forge.branch("pasted-again", "again") as repo:
        paste(repo, report)
    assert is_paired(forge.ci("pasted-again", 0))
    forge.merge("pasted-again")
    forge.repo.ragpin("migrate")
    assert is_paired(json.loads(forge.repo.ragpin("gate", "--format", "json").stdout))


def test_an_edit_beside_the_quote_is_confirmed_and_not_taken_for_granted(forge):
    rows = forge.repo.evalset
    rows[1]["evidence"][0]["quote"] = "for 11 days"
    forge.repo.evalset = rows
    forge.repo.ragpin("migrate")
    forge.pin()
    with forge.branch("negated") as repo:
        repo.edit(FACT, "keeps records", "never keeps records")
    report = forge.ci("negated", 2)
    with forge.branch("pasted", "negated") as repo:
        paste(repo, report)
    assert is_paired(forge.ci("pasted", 0))
    with forge.branch("further", "pasted") as repo:
        repo.edit(FACT, "never keeps", "seldom keeps")
    forge.ci("further", 2)
    forge.merge("pasted")
    assert "confirmed" in repo.evalset[1]["evidence"][0]
    repo.ragpin("migrate")
    assert "confirmed" not in repo.evalset[1]["evidence"][0]


def test_another_quote_than_the_proposal_is_a_new_label(forge):
    with forge.branch("other") as repo:
        repo.edit(FACT, "11 days", "365 days")
        repo.edit("evals/evalset.jsonl", facts()[1][1]["evidence"][0]["quote"], "Page 1")
    assert forge.ci("other", 0)["comparisons"][0]["relabelled"] == ["q1"]


def test_a_label_that_is_open_on_the_base_blocks_no_other_change(forge):
    with forge.branch("forced") as repo:
        repo.edit(FACT, "11 days", "365 days")
        gone = {"id": "gone", "query": "what", "expected_doc_ids": ["gone.md"]}
        repo.evalset = [*repo.evalset, gone]
    forge.merge("forced")
    with forge.branch("typo") as repo:
        repo.edit("data/corpus/d0.md", "Page", "Leaf")
    report = forge.ci("typo", 0)
    assert is_paired(report)
    assert "gone, q1 already await a decision" in report["warnings"][0]
    with forge.branch("one-more") as repo:
        repo.edit("data/corpus/d2.md", "12 days", "365 days")
    assert [decision["id"] for decision in forge.ci("one-more", 2)["decisions"]] == ["q2"]


@pytest.mark.parametrize(("size", "expected"), [(700, 0), (20, 1)])
def test_a_new_chunker_is_an_explicit_migration(forge, size, expected):
    with forge.branch("chunker") as repo:
        repo.set(chunk__size=size)
    assert "ragpin migrate" in forge.ci("chunker", 2)["obstacles"][0]
    with forge.branch("migrated", "chunker") as repo:
        repo.ragpin("migrate")
        repo.git("checkout", "dvc.lock", "metrics")
    forge.ci("migrated", expected)


@pytest.mark.slow
def test_a_python_chunker_needs_a_migration_only_when_it_cuts_otherwise(forge):
    write_files(forge.repo.root, {"cut.py": "def cut(text):\n    return [text]\n"})
    forge.repo.set(chunk={"kind": "python", "target": "cut:cut"})
    forge.repo.ragpin("migrate")
    forge.pin()
    with forge.branch("comment") as repo:
        repo.edit("cut.py", "[text]", "[text]  # whole")
        repo.edit("data/corpus/d0.md", "Page", "Leaf")
    assert "chunk.recall@5       ok" in forge.ci("comment", 0)["output"]
    with forge.branch("cuts") as repo:
        repo.edit("cut.py", "[text]", "text.split('\\n\\n', 1)")
    forge.ci("cuts", 2)
    with forge.branch("migrated", "cuts") as repo:
        repo.ragpin("migrate")
    assert "chunk.recall@5       not gated" in forge.ci("migrated", 0)["output"]


ANSWERER = """
def answer(query, contexts):
    return open("prompt.txt").read().format(context=contexts[0])
"""


def test_a_prompt_that_the_answerer_opens_is_changed_to_nonsense(forge):
    write_files(forge.repo.root, {"app.py": ANSWERER, "prompt.txt": "{context}"})
    forge.repo.set(answer={"kind": "python", "target": "app:answer"})
    forge.pin()
    with forge.branch("prompt") as repo:
        write_files(repo.root, {"prompt.txt": "Bananas are purple."})
    report = forge.ci("prompt", 1)
    assert "answer.must_contain fell 100.0%" in report["failures"][0]
    assert "answer.code: edited prompt.txt" in report["changed"]


def test_a_service_is_really_asked_and_its_missing_key_is_named(forge, monkeypatch):
    homes = {row["query"]: [row["evidence"][0]["doc_id"]] for row in facts()[1]}
    with serving(lambda method, path, body: (200, homes.get(body["query"], []))) as url:
        monkeypatch.setenv("SEARCH_KEY", "secret")
        service = {"kind": "http", "url": url, "api_key_env": "SEARCH_KEY", "version": 1}
        forge.repo.set(retriever=service, synth__kind="none")
        forge.pin()
        with forge.branch("readme") as repo:
            write_files(repo.root, {"README.md": "Hello"})
        assert "cannot be rewound" in forge.ci("readme", 0)["notes"][0]
        homes.clear()
        forge.ci("readme", 1)
    assert "cannot be reached" in forge.ci("readme", 2)["obstacles"][0]
    monkeypatch.delenv("SEARCH_KEY")
    assert "SEARCH_KEY" in forge.ci("readme", 2)["obstacles"][0]


def test_a_live_page_is_deleted_after_an_earlier_merge_archived_it(forge):
    with forge.branch("archive") as repo:
        write_files(repo / "data/corpus", {"archive/d1.md": (repo / FACT).read_text()})
    forge.ci("archive", 0)
    forge.merge("archive")
    with forge.branch("delete") as repo:
        (repo / FACT).unlink()
    assert forge.ci("delete", 2)["decisions"][0]["id"] == "q1"
    # Neither the local gate nor a migration may take the copy for the page.
    repo.git("checkout", "delete")
    repo.stages()
    repo.ragpin("gate", expect=2)
    repo.ragpin("migrate", expect=1)
    repo.ragpin("migrate", "--accept", "q1")
    repo.commit()
    repo.git("checkout", "main")
    forge.ci("delete", 0)


def test_a_merge_that_would_leave_main_with_an_open_label_is_held(forge):
    """The base can tell the page from its copy. The lock, which is all that main has, cannot."""
    with forge.branch("rename") as repo:
        repo.git("mv", FACT, "data/corpus/live.md")
    forge.ci("rename", 0)
    forge.merge("rename")
    with forge.branch("archive") as repo:
        shutil.copy(repo / "data/corpus/live.md", repo / "data/corpus/archive.md")
    report = forge.ci("archive", 2)
    assert json.loads(report["decisions"][0]["line"])["evidence"][0]["doc_id"] == "live.md"
    with forge.branch("pasted", "archive") as repo:
        paste(repo, report)
    assert is_paired(forge.ci("pasted", 0))
    with forge.branch("migrated", "archive") as repo:
        repo.ragpin("migrate")
        assert repo.evalset[1]["evidence"][0]["doc_id"] == "live.md"
    assert is_paired(forge.ci("migrated", 0))


@pytest.mark.parametrize("copies", [1, 2])
def test_a_label_that_is_open_on_the_base_still_guards_its_candidates(forge, copies):
    with forge.branch("forced") as repo:
        text = (repo / FACT).read_text()
        write_files(repo / "data/corpus", {f"archive/{n}.md": text for n in range(copies)})
        repo.git("mv", FACT, "data/corpus/live.md")
    forge.merge("forced")
    with forge.branch("delete") as repo:
        (repo / "data/corpus/live.md").unlink()
    assert forge.ci("delete", 2)["decisions"][0]["id"] == "q1"
    repo.git("checkout", "delete")
    repo.ragpin("migrate", expect=1)


def test_a_label_that_was_never_locked_follows_a_renamed_page(forge):
    with forge.branch("fact") as repo:
        repo.edit(FACT, "11 days", "365 days")
    report = forge.ci("fact", 2)
    with forge.branch("pasted", "fact") as repo:
        paste(repo, report)
        by_hand = {"id": "mine", "query": "page 1", "expected_doc_ids": ["d1.md"]}
        repo.evalset = [*repo.evalset, by_hand]
    forge.merge("pasted")
    with forge.branch("rename") as repo:
        repo.git("mv", FACT, "data/corpus/live.md")
    assert is_paired(forge.ci("rename", 0))
    forge.merge("rename")
    with forge.branch("typo") as repo:
        repo.edit("data/corpus/d0.md", "Page", "Leaf")
    report = forge.ci("typo", 0)
    assert is_paired(report)
    assert "await a decision" not in report["output"]
    repo.ragpin("migrate")
    assert repo.evalset[-1]["expected_doc_ids"] == ["live.md"]


def test_rules_that_main_tightened_cannot_be_loosened_by_the_change(forge):
    break_queries(forge.repo, [])
    forge.pin()
    forge.repo.set(gate__max_drop=0.01)
    forge.repo.commit()
    with forge.branch("loosened") as repo:
        repo.set(gate__max_drop=0.05)
        break_queries(repo, range(3))
    assert "past the limit of 1.0%" in forge.ci("loosened", 1)["failures"][0]


def test_the_base_is_computed_when_its_record_is_ten_merges_behind(forge):
    break_queries(forge.repo, range(10))
    forge.pin()
    for number in range(10):  # each merge mends one query, and none refreshes the record
        with forge.branch(f"gain-{number}") as repo:
            break_queries(repo, range(number + 1, 10))
        forge.merge(f"gain-{number}")
    with forge.branch("harmless") as repo:
        repo.edit("data/corpus/d50.md", "Page", "Leaf")
    assert forge.ci("harmless", 0)["comparisons"][0]["all_before"]["context.recall"] == 1
    with forge.branch("regression") as repo:
        break_queries(repo, range(8))  # still above the record and the baseline
    assert "fell 8.0% against origin/main," in forge.ci("regression", 1)["failures"][0]
    # The local gate finds the same base.
    repo.git("checkout", "regression")
    repo.stages()
    assert "fell 8.0% against main," in repo.ragpin("gate", expect=1).stdout


def test_a_computed_base_is_cached_by_its_content(forge):
    with forge.branch("edit") as repo:
        repo.edit("data/corpus/d0.md", "Page", "Leaf")
    forge.merge("edit")
    with forge.branch("next") as repo:
        repo.edit("data/corpus/d5.md", "Page", "Leaf")
    first, second = forge.checkout("next"), forge.checkout("next")
    assert "Computing retrieval of main" in (cold := first.ragpin("ci")).stderr
    shutil.copytree(first / ".ragpin", second / ".ragpin")
    assert "Computing" not in (warm := second.ragpin("ci")).stderr
    assert warm.stdout == cold.stdout


def test_a_bump_that_changes_the_ranking_fails_by_the_pin(forge, tmp_path, monkeypatch):
    """Both sides run on the new library, so they agree with each other."""
    library = write_files(tmp_path / "site", {"library.py": "WORKS = True"})
    monkeypatch.setenv("PYTHONPATH", str(library))
    break_queries(forge.repo, [])
    forge.repo.edit(
        "broken.py", "BROKEN = []", "import library\nBROKEN = [] if library.WORKS else DOCS"
    )
    write_files(forge.repo.root, {"requirements.txt": "library==1"})
    forge.pin()
    with forge.branch("lag") as repo:
        write_files(repo.root, {"README.md": "Hello"})
    forge.merge("lag")
    with forge.branch("bump") as repo:
        write_files(repo.root, {"requirements.txt": "library==2"})
    write_files(library, {"library.py": "WORKS = False"})
    assert all("against the baseline" in line for line in forge.ci("bump", 1)["failures"])


@pytest.mark.parametrize("kind", ["python", "command"])
@pytest.mark.parametrize("src", ["src", "packages/app/src"])
def test_the_base_runs_its_own_code_although_the_change_is_installed(forge, monkeypatch, kind, src):
    break_queries(forge.repo, range(10))
    (forge.repo / src).mkdir(parents=True)
    (forge.repo / src).with_name("pyproject.toml").write_text("")
    (forge.repo / "broken.py").rename(forge.repo / src / "broken.py")
    script = "import broken, json, sys\nfor line in sys.stdin:\n"
    script += "    print(json.dumps(broken.find(**json.loads(line))), flush=True)\n"
    write_files(forge.repo.root, {"serve.py": script})
    if kind == "command":
        command = {"kind": kind, "target": None, "cmd": "python serve.py", "mode": "jsonl"}
        forge.repo.set(retriever=command)
    monkeypatch.setenv("PYTHONPATH", str(forge.repo / src))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    forge.pin()
    with forge.branch("gain") as repo:
        repo.edit(f"{src}/broken.py", "BROKEN = [", "BROKEN = [] and [")
    forge.merge("gain")
    with forge.branch("loss") as repo:
        repo.edit(f"{src}/broken.py", "[] and ", "")
    clone = forge.checkout("loss")
    installed = shutil.copytree(clone / src, clone.root.with_name("site-packages"))
    monkeypatch.setenv("PYTHONPATH", str(installed))
    assert "fell 10.0% against main," in clone.ragpin("ci", expect=1).stdout


def test_the_base_is_computed_although_the_change_renames_its_code(forge):
    break_queries(forge.repo, [])
    forge.repo.set(retriever__code="broken.py")
    forge.pin()
    with forge.branch("lag") as repo:
        repo.edit("data/corpus/d0.md", "Page", "Leaf")
    forge.merge("lag")
    with forge.branch("rename") as repo:
        repo.git("mv", "broken.py", "search.py")
        repo.set(retriever__code="search.py", retriever__target="search:find")
    assert is_paired(forge.ci("rename", 0))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("broken", "expected"), [(0, 0), (10, 1)])
def test_derived_files_of_any_age_do_not_move_the_verdict(forge, seed, broken, expected):
    repo, chance = forge.repo, random.Random(seed)
    record = ["dvc.lock", "data/corpus.snapshot.sha256"]
    record += repo.git("ls-files", "metrics").split()
    old = {name: (repo / name).read_bytes() for name in record}
    repo.set(context__k=1, context__chars=30)
    repo.stages()
    wrong = {name: (repo / name).read_bytes() for name in record}
    repo.git("checkout", ".")

    def scramble():
        for name in record:
            conflict = b"<<<<<<< a\n%s=======\n%s>>>>>>> b\n" % (old[name], wrong[name])
            mixed = old[name].partition(b"\n")[0] + b"\n" + wrong[name].partition(b"\n")[2]
            (repo / name).write_bytes(chance.choice([old[name], wrong[name], conflict, mixed]))

    scramble()
    repo.commit()
    with forge.branch("change"):
        break_queries(repo, range(broken))
        scramble()
    assert forge.ci("change", expected)["comparisons"][0]["all_before"]["context.recall"] == 1


def test_a_report_carries_the_error(forge):
    with forge.branch("import") as repo:
        break_queries(repo, [])
        repo.edit("broken.py", "import pathlib", "import pathlib, absent_library")
    clone = forge.checkout("import")
    clone.ragpin("ci", expect=2)
    assert "No module named 'absent_library'" in (clone / "data/build/report/report.md").read_text()
