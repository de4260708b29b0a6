"""Pull requests on real Git repositories, with real DVC."""

import json
import shlex
import shutil

import pytest

from support import Repo, break_queries, facts, new_project, read_jsonl, write_files, write_jsonl


def gate(repo, expect, *options):
    return repo.ragpin("gate", *options, expect=expect).stdout


def merge(repo):
    repo.commit()
    repo.git("branch", "--force", "main")


@pytest.fixture(scope="module")
def _regressed(_committed, tmp_path_factory):
    repo = Repo(shutil.copytree(_committed, tmp_path_factory.mktemp("regressed") / "project"))
    repo.git("checkout", "-b", "change")
    break_queries(repo, range(90, 100))
    repo.dvc("repro")
    return repo.root


@pytest.fixture
def regressed(_regressed, tmp_path):
    """A branch on which the last ten of the hundred queries find nothing."""
    return Repo(shutil.copytree(_regressed, tmp_path / "project"))


def test_no_change_passes_and_the_gate_only_reads(repo):
    before = repo.files()
    assert gate(repo, 0).startswith("PASS")
    assert repo.files() == before


def test_a_retriever_that_returns_nothing(repo):
    break_queries(repo, range(100))
    repo.dvc("repro")
    assert "document not retrieved" in gate(repo, 1)


def test_the_gates_means_are_those_of_dvc_metrics_diff(regressed):
    diff = json.loads(regressed.dvc("metrics", "diff", "main", "--json"))["metrics/retrieval.json"]
    report = json.loads(gate(regressed, 1, "--format", "json"))
    for change in report["comparisons"][0]["changes"]:
        if name := diff.get(change["measure"]):
            assert (change["before"], change["after"]) == (name["old"], name["new"])
    assert diff["context.recall"]["new"] == 0.9
    assert {it["id"] for it in report["queries"][:10]} == {f"q{n}" for n in range(90, 100)}
    assert "retriever.kind: builtin → python" in report["changed"]


@pytest.mark.slow
def test_small_drops_add_up_against_the_baseline(repo):
    for lost, expected in ((3, 0), (6, 1), (9, 1)):
        break_queries(repo, range(100 - lost, 100))
        repo.dvc("repro")
        report = gate(repo, expected)
        assert "fell" not in report or "against main," not in report.partition("Warning")[0]
        merge(repo)
    assert "fell 9.0% against the baseline" in report


def test_relabelling_a_little_at_a_time_cannot_wear_the_baseline_away(repo):
    for first, expected in ((96, 0), (92, 2)):
        break_queries(repo, range(first, 100))
        rows = repo.evalset
        for row in rows[first : first + 4]:
            row["query"] += " please"
        repo.evalset = rows
        repo.stages()
        gate(repo, expected)
        merge(repo)


@pytest.mark.slow
def test_one_tag_collapses_while_the_mean_holds(tmp_path):
    repo = new_project(tmp_path, *facts(400))
    repo.commit()
    break_queries(repo, range(15))
    repo.dvc("repro")
    report = json.loads(gate(repo, 1, "--format", "json"))
    assert all("(tag billing)" in failure for failure in report["failures"])


def delete_queries(repo):
    repo.evalset = repo.evalset[:90]
    repo.ragpin("migrate")


def delete_documents(repo):
    for number in range(90, 100):
        (repo / f"data/corpus/d{number}.md").unlink()
    repo.ragpin("migrate", *(f"--drop=q{number}" for number in range(90, 100)))


def call_them_unanswerable(repo):
    rows = repo.evalset
    repo.evalset = rows[:90] + [
        {"id": it["id"], "query": it["query"], "unanswerable": True} for it in rows[90:]
    ]
    repo.ragpin("migrate")


def delete_the_lock(repo):
    (repo / "evals/labels.lock.jsonl").unlink()
    repo.commit()


@pytest.mark.parametrize(
    ("cover_up", "expected"),
    [
        (delete_queries, 1),
        (delete_documents, 1),
        (call_them_unanswerable, 1),
        (lambda repo: repo.set(gate__max_drop=0.5), 1),
        (lambda repo: repo.set(gate__measures=[]), 1),
        (lambda repo: repo.set(context__chars=8000), 2),
        (lambda repo: repo.set(gate__measures=["doc.judged"], score__measures=[]), 2),
        (delete_the_lock, 2),
        (lambda repo: (repo / "evals/baseline.jsonl").unlink(), 2),
        (lambda repo: repo.edit("evals/baseline.jsonl", '"max_drop":0.05', '"max_drop":0.5'), 2),
    ],
)
def test_a_regression_cannot_be_covered_up(regressed, cover_up, expected):
    cover_up(regressed)
    regressed.dvc("repro", expect=None)
    assert "stale" not in gate(regressed, expected)
    regressed.git("checkout", "main", "--", "dvc.lock", "metrics")
    regressed.ragpin("ci", expect=expected)


def test_an_accepted_regression_passes_until_it_gets_worse(regressed):
    regressed.ragpin("accept", "--reason", "Ten archives were retired")
    report = gate(regressed, 0)
    assert "Ten archives were retired" in report.splitlines()[0]
    assert "Against main (for information)" in report

    regressed.set(gate__floors={"doc.success@5": 0.95})
    assert "under its floor" in gate(regressed, 1)
    regressed.set(gate__floors={})
    break_queries(regressed, range(84, 100))
    regressed.dvc("repro")
    gate(regressed, 1)


def test_a_branch_that_lags_behind_the_baseline_is_not_deliberate(repo):
    repo.git("checkout", "main")
    repo.ragpin("accept", "--reason", "Again")
    repo.commit()
    repo.git("checkout", "change")
    assert "new baseline" not in gate(repo, 0)


def test_thirty_hard_questions_are_no_regression(repo):
    rows = repo.evalset
    repo.evalset = rows + [
        it | {"id": f"hard-{it['id']}", "query": "unheard of"} for it in rows[:30]
    ]
    repo.ragpin("migrate")
    report = gate(repo, 0)
    assert "Added (30)" in report
    assert "0.7692" in report
    assert "ragpin accept" in report


@pytest.mark.slow
def test_an_unrelated_document_is_no_regression(repo):
    trees = [f"Tree number {n} in our office garden bears sweet apples." for n in range(200)]
    for text in ("\n\n".join(trees), "\n\n".join([*trees, "Pears, too."])):
        write_files(repo / "data/corpus", {"garden.md": text})
        repo.dvc("repro")
        assert "garden.md" in gate(repo, 0)
        merge(repo)


@pytest.fixture(scope="module")
def _sparse(tmp_path_factory):
    docs, queries = facts(47)
    repo = new_project(tmp_path_factory.mktemp("sparse"), docs, queries[:5], "-S", "synth.count=40")
    repo.commit()
    return repo.root


@pytest.fixture
def sparse(_sparse, tmp_path):
    """A project with 47 documents, of which only the first five have labels."""
    return Repo(shutil.copytree(_sparse, tmp_path / "project"))


@pytest.mark.parametrize("how", ["moved", "excluded"])
def test_documents_that_are_lost_while_git_shows_only_added_files(sparse, how):
    if how == "moved":
        write_files(sparse / "data/moved", facts(5)[0])
        sparse.set(corpus__path="data/moved")
    else:
        write_files(sparse / "data/corpus", {"new.md": "A new page."})
        sparse.set(corpus__exclude=["d??.md", "d[5-9].md"])
    sparse.stages()
    assert "42 of the 47 documents of main are gone" in gate(sparse, 2)
    sparse.ragpin("accept", "--reason", "Retired")
    gate(sparse, 0)


def test_a_corpus_that_became_one_file_and_grew(sparse):
    docs = {f"old/{name}" if name > "d5" else name: text for name, text in facts(150)[0].items()}
    write_jsonl(sparse / "docs.jsonl", [{"id": name, "text": text} for name, text in docs.items()])
    sparse.set(corpus__path="docs.jsonl")
    sparse.stages()
    gate(sparse, 0)
    sparse.commit()
    rows = [{"id": f"more/{name}", "text": text} for name, text in facts(500)[0].items()][150:]
    write_jsonl(sparse / "docs.jsonl", read_jsonl(sparse / "docs.jsonl") + rows)
    sparse.stages()
    assert "Corpus: added more/" in gate(sparse, 0)


@pytest.mark.parametrize("form", ["terminal", "markdown", "html"])
def test_a_report_that_is_redirected_on_windows(regressed, monkeypatch, form):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "→" in regressed.run("ragpin", "gate", "--format", form, expect=1).stdout


def test_the_first_pull_request(repo):
    empty = repo.git("commit-tree", repo.git("mktree").strip(), "-m", "Empty").strip()
    assert "has no usable results" in gate(repo, 0, empty)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda repo: repo.set(context__k=4), "context.k"),
        (lambda repo: repo.edit("data/corpus/d0.md", "Page", "Leaf"), "corpus, retriever.code"),
        (lambda repo: repo.edit("evals/evalset.jsonl", "billing", "money"), "labels"),
        (lambda repo: repo.edit("broken.py", "def ", "def  "), "retriever.code"),
        (
            lambda repo: repo.edit("requirements-ragpin.txt", "numpy==", "numpy>="),
            "code, retriever.code",
        ),
    ],
)
def test_a_change_without_dvc_repro(regressed, change, named):
    change(regressed)
    assert f"stale: {named} changed" in gate(regressed, 2)


def test_a_floor_on_an_absent_measure(tmp_path):
    rows = [{"id": "q", "query": "archive", "expected_doc_ids": ["d0.md"]}]
    repo = new_project(tmp_path, facts(3)[0], rows)
    repo.set(gate__floors={"context.recall": 0.1})
    assert "has a floor" in gate(repo, 2)


def test_a_shallow_checkout_prints_the_fetch_that_it_needs(regressed, tmp_path):
    regressed.commit()
    Repo(tmp_path).git("clone", "--depth", "1", regressed.root.as_uri(), "shallow")
    clone = Repo(tmp_path / "shallow")
    clone.git("checkout", "--detach")
    fetch = gate(clone, 2).partition("fetch it: ")[2]
    clone.run(*shlex.split(fetch))
    gate(clone, 1)


@pytest.mark.slow
def test_a_remote_brings_back_what_belongs_together(repo, tmp_path):
    def built(where):
        return {
            it.name: it.read_bytes() for it in (where / "data/build").rglob("*") if it.is_file()
        }

    repo.dvc("remote", "add", "--default", "store", tmp_path / "store")
    merge(repo)
    old = built(repo)
    repo.edit("data/corpus/d0.md", "Page", "Leaf")
    repo.set(chunk__size=100)
    repo.ragpin("migrate")
    repo.commit()
    new = built(repo)
    assert all(
        new[name] != old[name]
        for name in ("corpus.snapshot.jsonl", "chunks.parquet", "labels.jsonl")
    )
    repo.dvc("push", "--all-branches")

    repo.git("checkout", "main")
    repo.dvc("checkout")
    assert built(repo) == old
    repo.git("clone", "--branch", "change", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.dvc("pull")
    assert built(clone) == new
    clone.dvc("status", "--quiet")
