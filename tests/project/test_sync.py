"""`ragpin sync` writes what follows from the params, and keeps what a team wrote."""

import pytest
from ruamel.yaml import YAML

from support import CHECKOUT, Repo, break_queries, write_files

WORKFLOW = ".github/workflows/ragpin.yml"
PLACE = "      # Yours, to add steps that start a service or build an index:\n"


def test_a_new_project_and_this_repository_are_in_sync(repo):
    for project in (repo, Repo(CHECKOUT)):
        assert "Nothing needed" in project.ragpin("sync", "--check").stdout


def test_a_stage_that_dvc_yaml_describes_wrongly_refuses_to_run(repo):
    pipeline = (repo / "dvc.yaml").read_text()
    break_queries(repo, [])
    (repo / "dvc.yaml").write_text(pipeline)
    assert "Run: ragpin sync" in repo.dvc("repro", expect=255)
    assert (repo / "dvc.yaml").read_text() == pipeline
    assert "Out of date: dvc.yaml" in repo.ragpin("sync", "--check", expect=1).stdout
    repo.ragpin("sync")
    repo.dvc("repro")
    assert "index" not in YAML().load(repo / "dvc.yaml")["stages"]


def test_a_teams_stages_and_edits_survive_a_change_of_kind_and_the_way_back(repo):
    repo.edit("dvc.yaml", "stages:\n", "stages:\n  # Ours.\n  crawl:\n    cmd: ./crawl\n")
    ours = "cmd: ragpin stage retrieve\n    params: [retriever]\n    deps:\n"
    repo.edit("dvc.yaml", ours, f"desc: Slow\n    {ours}      - notes.txt # why\n")
    repo.edit("dvc.yaml", "cmd: ragpin stage chunk", "cmd: uv run ragpin stage chunk")
    repo.edit("dvc.yaml", "cmd: ragpin stage index", "cmd: nice ragpin stage index")
    before = YAML(typ="safe").load(repo / "dvc.yaml")["stages"]
    for kind, url in (("http", "http://127.0.0.1:1"), ("builtin", None)):
        repo.set(retriever={"kind": kind, "url": url}, sync=False)
        repo.ragpin("sync")
        assert all(text in (repo / "dvc.yaml").read_text() for text in ("# Ours.", "# why"))
    after = YAML(typ="safe").load(repo / "dvc.yaml")["stages"]
    for stages in (before, after):
        stages["retrieve"]["deps"].sort()
    assert after == before


def test_a_teams_stage_with_one_of_our_names_is_refused(repo):
    repo.edit("dvc.yaml", "stages:\n", "stages:\n  code:\n    cmd: ./generate\n")
    repo.ragpin("sync")
    repo.set(retriever={"kind": "python", "target": "a:b"}, sync=False)
    before = repo.files()
    assert "a stage code of its own" in repo.ragpin("sync", expect=2).stderr
    assert repo.files() == before


def test_a_missing_dvc_yaml_is_written_again(repo):
    before = repo.files()
    (repo / "dvc.yaml").unlink()
    repo.ragpin("sync")
    assert repo.files() == before


def test_the_jobs_get_the_secrets_and_keep_what_is_the_teams(repo):
    repo.edit(WORKFLOW, PLACE, f"{PLACE}      - run: docker compose up --wait\n")
    repo.edit(WORKFLOW, 'python-version: "3', 'python-version: "pypy3')
    with (repo / ".gitlab-ci.yml").open("a") as file:
        file.write("test:\n  script: [pytest]\n")
    service = {"kind": "http", "url": "http://127.0.0.1:1", "api_key_env": "SEARCH_KEY"}
    repo.set(retriever=service, judge={"kind": "llm", "model": "m"}, ci__record=True)
    repo.ragpin("sync")
    workflow = YAML().load(repo / WORKFLOW)
    for name in ("SEARCH_KEY", "OPENAI_API_KEY"):
        assert workflow["env"][name] == f"${{{{ secrets.{name} }}}}"
    assert {"run": "docker compose up --wait"} in workflow["jobs"]["gate"]["steps"]
    assert "pypy3" in (repo / WORKFLOW).read_text()
    assert list(workflow["jobs"]) == ["gate", "record"]
    assert list(YAML().load(repo / ".gitlab-ci.yml")) == ["ragpin", "ragpin-record", "test"]


def test_a_job_that_was_edited_elsewhere_is_left_alone(repo):
    repo.edit(WORKFLOW, "ubuntu-latest", "self-hosted")
    edited = (repo / WORKFLOW).read_text()
    repo.ragpin("sync")
    repo.set(ci__record=True)
    assert f"{WORKFLOW} was edited" in repo.ragpin("sync", expect=1).stdout
    assert (repo / WORKFLOW).read_text() == edited
    assert "record" in YAML().load(repo / ".ragpin/sync/ragpin.yml")["jobs"]


def test_pins_keep_a_bump_until_ragpin_itself_changes(repo):
    pins = repo / "requirements-ragpin.txt"
    original = pins.read_text()
    repo.edit(pins.name, "numpy==", "their-library==1\nnumpy==9.")
    repo.ragpin("sync")
    assert "numpy==9." in pins.read_text()
    (wheel,) = repo.root.glob("*.whl")
    wheel.rename(repo / "ragpin-0.0.1-py3-none-any.whl")
    repo.edit(pins.name, wheel.name, "ragpin-0.0.1-py3-none-any.whl")
    repo.ragpin("sync")
    assert pins.read_text() == original + "their-library==1\n"
    assert list(repo.root.glob("*.whl")) == [wheel]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"requirements.txt": ""}, "pip install --requirement requirements.txt"),
        ({"pyproject.toml": "[project]"}, "pip install --editable ."),
        ({"app/requirements.txt": ""}, "(cd app && pip install --requirement requirements.txt)"),
    ],
)
def test_the_jobs_install_the_application(repo, files, expected):
    write_files(repo.root, files | {"app/search.py": ""})
    repo.set(retriever={"kind": "python", "target": "search:find", "code": "app"})
    repo.ragpin("sync")
    assert all(expected in (repo / name).read_text() for name in (WORKFLOW, ".gitlab-ci.yml"))
