"""`ragpin init` in a repository that people already work in."""

import shutil
import sys
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from ruamel.yaml import YAML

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
    assert "Corpus: edited d0.md" in clone.ragpin("ci").stdout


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
    # The base's documents come from DVC too.
    clone.git("checkout", "-b", "change")
    write_files(clone / "docs", {"new.md": "A new page."})
    clone.dvc("add", "docs")
    assert "Corpus: added new.md" in clone.ragpin("ci").stdout


SECRET = "The vault combination is seventeen purple giraffes dancing until morning.\n"


def committed_text(repo, output):
    """All that the recommended `git add` would commit."""
    (command,) = (line for line in output.splitlines() if "git commit" in line)
    repo.run("bash", "-ec", command)
    assert "evals/baseline.jsonl" in repo.git("ls-files")
    return repo.git("show", "--format=", "HEAD")


def test_only_what_the_snapshot_reads_is_copied_from_outside(home, tmp_path):
    outside = tmp_path / "outside"
    write_files(
        outside, {"deploy.pem": SECRET, "private/pay.md": SECRET, "../elsewhere.md": SECRET}
    )
    (outside / "linked.md").symlink_to(tmp_path / "elsewhere.md")
    (outside / "excluded.md").symlink_to("private/pay.md")
    (outside / "alias.md").symlink_to("d0.md")
    (outside / "up").symlink_to("..")
    (outside / "loop.md").symlink_to("loop.md")
    result = init(home, "--set", "corpus.exclude=[private]", corpus="../outside")
    assert all(name in result.stderr for name in ("linked.md", "excluded.md", "up", "loop.md"))
    assert "giraffes" not in committed_text(home, result.stdout)
    copied = {path.name for path in (home / "data/corpus").iterdir()}
    assert copied == {"alias.md", *facts(5)[0]}


def test_private_files_in_a_tracked_corpus_are_neither_quoted_nor_added(home, tmp_path):
    private = {"docs/draft.md": SECRET, "docs/deploy.pem": SECRET, "../elsewhere.md": SECRET}
    write_files(home.root, private | {".gitignore": "draft.md\n", ".env": SECRET})
    (home / "docs/linked.md").symlink_to(tmp_path / "elsewhere.md")
    result = init(home)
    assert "Left out 1 file that Git ignores: draft.md" in result.stderr
    assert "giraffes" not in committed_text(home, result.stdout)
    home.git("clone", ".", "../clone")
    Repo(tmp_path / "clone").ragpin("gate")


@pytest.mark.slow
def test_documents_that_dvc_checks_out_as_links_are_read(home):
    home.dvc("init")
    home.dvc("config", "cache.type", "symlink")
    home.dvc("add", "docs/d0.md")
    assert (home / "docs/d0.md").is_symlink()
    init(home)
    assert home.metrics()["queries"] == 5


def test_a_killed_copy_does_not_block_a_second_try(home, monkeypatch):
    copy, left = shutil.copyfile, iter(range(2))

    def dying(source, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        copy(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", dying)
        init(home, corpus="../outside", expect=2)
    init(home, "--no-run", corpus="../outside")
    assert len(list((home / "data/corpus").iterdir())) == 5


def test_pins_keep_their_markers_and_never_name_ragpin_on_an_index(home, monkeypatch):
    requires, read_text = metadata.requires, metadata.PathDistribution.read_text
    here = f'sys_platform == "{sys.platform}"'
    more = {"click": [f"pytest; {here}"], "pytest": ["ruff[x]"], "ruff": ['mypy; extra == "x"']}
    monkeypatch.setattr(metadata, "requires", lambda name: more.get(name) or requires(name))
    monkeypatch.setattr(
        metadata.PathDistribution,
        "read_text",
        lambda self, name: None if name == "direct_url.json" else read_text(self, name),
    )
    assert "CI cannot reach" in init(home, "--no-run").stdout
    _, wheel, *pins = (home / "requirements-ragpin.txt").read_text().splitlines()
    assert (home / wheel.split()[0]).is_file()
    markers = {pin.name: str(pin.marker) for pin in map(Requirement, pins)}
    assert [markers[name] for name in ("pytest", "mypy", "click")] == [here, here, "None"]
    assert "ragpin" not in markers


@pytest.mark.parametrize(
    ("theirs", "has_rule"),
    [
        (None, False),
        ("test:\n  script: [pytest] # not only for a merge_request\n", False),
        ("test:\n  only: [merge_requests]\n", True),
        ('test:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == "merge_request_event"\n', True),
        ('workflow:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == "merge_request_event"\n', False),
    ],
)
def test_the_gitlab_job_joins_the_pipeline_of_the_teams_own_jobs(home, theirs, has_rule):
    write_files(home.root, {".gitlab-ci.yml": theirs} if theirs else {})
    init(home, "--no-run")
    job = YAML().load(home / (".gitlab/ragpin.yml" if theirs else ".gitlab-ci.yml"))["ragpin"]
    assert ("rules" in job) == has_rule
