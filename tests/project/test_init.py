"""`ragpin init` in a repository that people already work in."""

import pytest

from support import Repo, facts, write_files, write_jsonl

TRAIN = "stages:\n  # Takes a week.\n  train:\n    cmd: exit 1\n    params: [rate]\n"


@pytest.fixture
def home(tmp_path):
    docs, queries = facts(5)
    write_jsonl(tmp_path / "labels.jsonl", queries)
    write_files(tmp_path / "outside", docs)
    repo = Repo(
        write_files(tmp_path / "home", {f"docs/{name}": text for name, text in docs.items()})
    )
    repo.git("init", "--initial-branch", "main")
    return repo


def init(repo, *arguments, corpus="docs", expect=0):
    return repo.ragpin(
        "init", *arguments, "--corpus", corpus, "--evalset", "../labels.jsonl", expect=expect
    )


def clone_of(repo, folder="."):
    repo.commit()
    repo.git("clone", ".", "../clone")
    return Repo((repo / "../clone" / folder).resolve())


@pytest.mark.slow
def test_an_existing_pipeline_keeps_its_stages_and_params_and_is_not_run(home):
    theirs = {"dvc.yaml": TRAIN, "params.yaml": "rate: 0.1 # tuned", ".gitlab-ci.yml": "a: b\n"}
    write_files(home.root, theirs)
    home.dvc("init")
    assert "include: .gitlab/ragpin.yml" in init(home).stdout
    assert all((home / name).read_text().startswith(text) for name, text in theirs.items())
    clone_of(home).ragpin("ci")


@pytest.mark.parametrize(
    "files",
    [
        {"params.yaml": "index: 3\n"},
        {"dvc.yaml": TRAIN.replace("train", "score")},
        {"evals/evalset.jsonl": "mine"},
        {".github/workflows/ragpin.yml": "mine"},
    ],
)
def test_a_clash_changes_nothing(home, files):
    write_files(home.root, files)
    before = home.files()
    assert next(iter(files)) in init(home, expect=2).stderr
    assert home.files() == before


@pytest.mark.slow
def test_a_subdirectory_and_another_default_branch(home):
    home.git("checkout", "-b", "trunk")
    home.commit()
    init(home, "tools/evaluation")
    job = (home / ".github/workflows/ragpin-tools-evaluation.yml").read_text()
    assert 'working-directory: "tools/evaluation"' in job
    clone = clone_of(home, "tools/evaluation")
    clone.git("checkout", "-b", "change")
    assert "Against trunk" in clone.ragpin("ci").stdout
    clone.edit("../../docs/d0.md", "Page", "Leaf")
    clone.ragpin("gate", expect=2)


@pytest.mark.slow
def test_ignore_rules_hide_none_of_our_files_and_all_that_they_hid(home):
    ignores = {".gitignore": "data/\n*.lock\n*.jsonl\n*.txt\n*.csv\n", "metrics/.gitignore": "*\n"}
    write_files(home.root, ignores | {"data/private.md": "x", "metrics/private.json": "x"})
    init(home, corpus="../outside")
    clone = clone_of(home)
    assert "private" not in clone.git("ls-files")
    assert "data/build" not in clone.git("ls-files")
    assert {"dvc.lock", "metrics/plots/recall_by_k.csv"} <= set(clone.git("ls-files").split())
    clone.ragpin("ci")


@pytest.mark.slow
def test_a_corpus_under_dvc_add(home, tmp_path):
    home.dvc("init")
    home.dvc("add", "docs")
    home.dvc("remote", "add", "--default", "store", tmp_path / "store")
    assert "dvc push" in init(home).stdout
    home.dvc("push")
    clone = clone_of(home)
    assert "dvc pull" in clone.ragpin("gate", expect=2).stdout
    clone.ragpin("ci")
