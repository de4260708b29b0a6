"""The gate, and pinning its baseline."""

from contextlib import suppress

from ragpin.errors import UserError
from ragpin.gate.pin import Pin, pin
from ragpin.gate.verdict import Base, decide
from ragpin.measures.results import Results
from ragpin.project import results as stored
from ragpin.project.layout import Project
from ragpin.report.gate import GateReport, gate_report
from ragpin.report.queries import Texts
from ragpin.workflows.workspace import Workspace


def gate(project: Project, revision: str | None) -> GateReport:
    """Only reads."""
    revision = revision or project.params.gate.base
    workspace = Workspace(project)
    current = workspace.settled_results()
    pinned = stored.read_pin(project)
    verdict = decide(current, project.params.gate.rules, pinned, _base(project, revision))
    return gate_report(verdict, current, Texts(workspace.queries, workspace.corpus))


def accept(project: Project, reason: str) -> Pin:
    if not reason.strip():
        raise UserError("The reason is empty. Say why these results should be the baseline.")
    pinned = pin(Workspace(project).settled_results(), project.params.gate.rules, reason.strip())
    stored.write_pin(project, pinned)
    return pinned


def base_commit(project: Project, revision: str) -> str | None:
    """None for the current branch before its first commit."""
    commit = project.git.commit(revision)
    if commit is None and project.git.branch() != revision:
        if project.git.top() is None:
            raise UserError(
                "This folder is in no Git repository that Git will open. Run: git status"
            )
        branch = revision.removeprefix("origin/")
        raise UserError(
            f"Git does not know the revision {revision!r}. Check the name, or fetch it: "
            f"git fetch --depth 1 origin +refs/heads/{branch}:refs/remotes/origin/{branch}"
        )
    return commit


def _base(project: Project, revision: str) -> Base:
    git = project.git
    if (commit := base_commit(project, revision)) is None:
        return Base(revision, None, pin_changed=True)
    results = None
    if content := git.show(commit, project.results):
        with suppress(UserError):
            results = stored.decode(content, Results, revision)
    # A branch that merely lags behind a newer baseline has changed nothing on purpose.
    fork = git.text("merge-base", commit, "HEAD") or commit
    ours = project.baseline.read_bytes().replace(b"\r\n", b"\n")
    return Base(
        revision, results, ours not in [git.show(at, project.baseline) for at in {commit, fork}]
    )
