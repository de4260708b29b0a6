"""The steps of the generated CI jobs, run as their forge would run them."""

import shutil
import sys

import pytest
from ruamel.yaml import YAML

from support import CHECKOUT, Repo, break_queries, program, serving, write_files


def steps(repo, job="gate"):
    found = YAML().load(repo / ".github/workflows/ragpin.yml")["jobs"][job]["steps"]
    return {step.get("name"): step.get("run") for step in found}


def test_the_github_job_fails_a_regression_and_publishes_the_report(forge, tmp_path, monkeypatch):
    with forge.branch("loss") as repo:
        break_queries(repo, range(10))
    runner = forge.checkout("loss")
    runner.git("update-ref", "-d", "refs/remotes/origin/main")
    forge.merge("loss")  # the job must compare with the merge's parent, and not with this
    monkeypatch.setenv("BASE", "main")
    monkeypatch.setenv("PART", "retrieval")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    runner.run("bash", "-eo", "pipefail", "-c", steps(repo)["Fetch the base branch"])
    output = runner.run("bash", "-ec", steps(repo)["Gate"], expect=1).stdout
    assert output.index("metrics/retrieval.json") < output.index("against origin/main")
    assert (tmp_path / "summary").read_text().startswith("# FAIL")
    assert "<h1" in (runner / "data/build/report/report.html").read_text()
    assert runner.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_the_record_job_refreshes_main(repo, tmp_path):
    repo.set(ci__record=True)
    repo.ragpin("sync")
    repo.edit("data/corpus/d0.md", "Page", "Leaf")
    repo.commit()
    repo.git("branch", "--force", "main")
    repo.git("clone", "--depth", "1", "--branch", "main", repo.root.as_uri(), tmp_path / "runner")
    Repo(tmp_path / "runner").run("bash", "-eo", "pipefail", "-c", steps(repo, "record")["Record"])
    repo.git("checkout", "main")
    repo.ragpin("gate")
    assert "Refresh the record" in repo.git("log", "-1")


APPLICATION = """[project]
name = "application"
version = "1"
requires-python = ">=3.11,<4"
dependencies = ["langchain-text-splitters"]
"""


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["pip", "uv", "poetry"])
def test_the_job_installs_the_langchain_example_on_a_bare_machine(
    repo, tmp_path, monkeypatch, tool
):
    shutil.copytree(CHECKOUT / "examples/langchain", repo / "langchain")
    repo.set(**YAML(typ="safe").load(repo / "langchain/retriever.yaml"))
    repo.stages()
    repo.ragpin("accept", "--reason", "LangChain")
    repo.run(sys.executable, "-m", "venv", tmp_path / "bare")
    if tool != "pip":
        (repo / "langchain/requirements.txt").unlink()
        write_files(repo.root, {"pyproject.toml": APPLICATION})
        repo.run(sys.executable, "-m", "venv", tmp_path / "locker")
        repo.run(tmp_path / "locker/bin/pip", "install", tool)
        repo.run(tmp_path / "locker/bin" / tool, "lock")
    repo.ragpin("sync")
    monkeypatch.setenv("PATH", f"{tmp_path}/bare/bin:/usr/bin:/bin")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    repo.run("bash", "-eo", "pipefail", "-c", steps(repo)["Install"])
    assert "PASS" in repo.run(tmp_path / "bare/bin/ragpin", "ci").stdout


@pytest.mark.slow
@pytest.mark.parametrize("is_merge_request", [False, True])
def test_the_gitlab_job_compares_a_lagging_branch_with_where_it_began(
    repo, tmp_path, monkeypatch, is_merge_request
):
    break_queries(repo, range(10))
    repo.dvc("repro")
    repo.ragpin("accept", "--reason", "Ten are known to fail")
    repo.commit()
    began = repo.git("rev-parse", "HEAD").strip()
    repo.git("checkout", "-B", "main")
    break_queries(repo, [])
    repo.dvc("repro")
    repo.commit()
    repo.git("checkout", "change")
    repo.commit()
    Repo(tmp_path).git("clone", repo.root, "runner")
    monkeypatch.setenv("CI_DEFAULT_BRANCH", "main")
    monkeypatch.setenv("PART", "retrieval")
    if is_merge_request:
        monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", began)
    script = YAML().load(repo / ".gitlab-ci.yml")["ragpin"]["script"]
    steps = "\n".join(step for step in script if not step.startswith("pip "))
    assert f"Against {began}" in Repo(tmp_path / "runner").run("bash", "-ec", steps).stdout


@pytest.mark.slow
def test_the_jobs_are_valid(repo):
    write_files(repo.root, {"uv.lock": ""})
    service = {"kind": "http", "url": "http://127.0.0.1:1", "api_key_env": "SEARCH_KEY"}
    repo.set(retriever=service, ci__record=True)
    repo.ragpin("sync")
    probe = repo.ragpin("probe", "--workflow").stdout
    (repo / ".github/workflows/ragpin-probe.yml").write_text(probe)
    program("shellcheck")  # actionlint runs it on the scripts
    repo.run(program("actionlint"))
    repo.run(
        sys.executable,
        "-m",
        "check_jsonschema",
        "--builtin-schema",
        "vendor.gitlab-ci",
        ".gitlab-ci.yml",
    )


@pytest.mark.slow
def test_the_job_keeps_one_comment_up_to_date(repo, monkeypatch):
    program("gh")
    comments = [{"id": 1, "user": {"type": "User"}, "body": "Quoting it: <!-- ragpin -->"}]

    def github(method, path, body):
        if method == "POST":
            comments.append({"id": 2, "user": {"type": "Bot"}, **body})
        elif method == "PATCH":
            comments[int(path.rpartition("/")[2]) - 1] |= body
        return 200, comments

    with serving(github) as url:
        settings = {
            "GITHUB_API_URL": url,
            "GITHUB_REPOSITORY": "a/b",
            "NUMBER": "7",
            "GH_TOKEN": "x",
        }
        for name, value in (
            settings | {"MARKER": "<!-- ragpin -->", "GH_NO_UPDATE_NOTIFIER": "1"}
        ).items():
            monkeypatch.setenv(name, value)
        (repo / "data/build/report").mkdir()
        for text in ("# FAIL\n", "# PASS `$(x)`\n"):
            (repo / "data/build/report/report.md").write_text(text)
            repo.run("bash", "-eo", "pipefail", "-c", steps(repo)["Comment"])
    assert [it["body"] for it in comments[1:]] == ["# PASS `$(x)`\n<!-- ragpin -->"]
