import sys

import pytest
from ruamel.yaml import YAML

from ragpin.measures.results import Results
from ragpin.project import ci, results
from ragpin.project.layout import Project

from support import CHECKOUT, Repo, break_queries, program, serving


def steps(repo):
    (job,) = YAML().load(repo / ".github/workflows/ragpin.yml")["jobs"].values()
    return {step.get("name"): step.get("run") for step in job["steps"]}


def shallow_checkout(repo, tmp_path):
    repo.commit()
    Repo(tmp_path).git("clone", "--depth", "1", repo.root.as_uri(), "runner")
    runner = Repo(tmp_path / "runner")
    runner.git("checkout", "--detach")
    return runner


def test_the_github_job_fails_a_regression_and_publishes_the_report(repo, tmp_path, monkeypatch):
    break_queries(repo, range(10))
    repo.dvc("repro")
    runner = shallow_checkout(repo, tmp_path)
    monkeypatch.setenv("BASE", "refs/heads/main")
    monkeypatch.setenv("PART", "retrieval")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    runner.run("bash", "-ec", steps(repo)["Fetch the base branch"])
    output = runner.run("bash", "-ec", steps(repo)["Gate"], expect=1).stdout
    assert output.index("metrics/retrieval.json") < output.index("FAIL")
    assert (tmp_path / "summary").read_text().startswith("# FAIL")
    assert "<h1" in (runner / "data/build/report/report.html").read_text()
    assert runner.git("status", "--porcelain") == ""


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


def test_metrics_edited_by_hand(repo):
    repo.edit("metrics/retrieval.json", '"recall": 1.0', '"recall": 0.999')
    repo.dvc("commit", "--force")
    repo.commit()
    assert "does not hold the means" in repo.ragpin("ci", expect=2).stdout


@pytest.mark.slow
def test_numbers_that_only_recomputing_shows_to_be_stale(repo):
    """As after a clean merge: every file agrees with every other, and DVC sees nothing to do."""
    project = Project(repo.root)
    old = results.read_results(project)
    break_queries(repo, range(10))
    repo.dvc("repro")
    inputs = results.read_results(project).inputs
    results.write_results(project, Results(inputs, queries=old.queries))
    repo.dvc("commit", "--force")
    repo.commit()
    repo.ragpin("gate", "--only", "retrieval")
    for _ in range(2):
        assert "not the recomputed ones" in repo.ragpin("ci", expect=2).stdout


def test_two_branches_merged_into_stale_numbers(repo):
    repo.set(index__k1=2.0)
    repo.dvc("repro")
    repo.commit()
    repo.git("checkout", "main")
    repo.set(context__chars=100)
    repo.dvc("repro")
    repo.commit()
    repo.git("merge", "--strategy-option", "theirs", "--no-edit", "change")
    assert "CANNOT JUDGE" in repo.ragpin("ci", expect=2).stdout


def test_this_repository_gates_itself_with_the_same_job():
    install = "pip install --constraint constraints.txt --editable ."
    assert (CHECKOUT / ".github/workflows/ragpin.yml").read_text() == ci.job(
        "github", ".", install, "3.11"
    )


@pytest.mark.slow
def test_the_jobs_are_valid(repo):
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
