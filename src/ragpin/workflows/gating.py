"""The gate, and pinning its baseline."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from ragpin.corpus.readers import Corpus, read_corpus
from ragpin.errors import UserError
from ragpin.gate.documents import CorpusChange
from ragpin.gate.pin import Pin, pin
from ragpin.gate.verdict import Base, decide
from ragpin.measures.names import Part
from ragpin.measures.results import Results
from ragpin.project import results as stored
from ragpin.project.layout import Project
from ragpin.project.params import check_params, parse_yaml
from ragpin.report.gate import GateReport, cannot_judge, gate_report
from ragpin.text.records import decode_text
from ragpin.workflows.calibrate import calibration_warnings
from ragpin.workflows.differences import what_changed
from ragpin.workflows.workspace import Workspace


def gate(
    workspace: Workspace, revision: str | None, with_text: bool = True, part: Part | None = None
) -> GateReport:
    """Only reads. Whatever stands in its way is a verdict too."""
    project = workspace.project
    try:
        revision = revision or project.params.gate.base
        commit = base_commit(project, revision)
        current, pinned = workspace.settled_results(part != "retrieval"), stored.read_pin(project)
        about_judge = [*project.params.self_judging(), *calibration_warnings(project)]
    except UserError as error:
        return replace(cannot_judge(str(error)), part=part)
    base_pin = stored_at(project, commit, project.baseline, Pin)
    deliberate = base_pin is None or not base_pin.follows(pinned)
    retrieval, answers = (
        stored_at(project, commit, path, Results) for path in project.results.values()
    )
    corpus = None
    if commit and not (retrieval and retrieval.inputs["corpus"] == current.inputs["corpus"]):
        before = _documents_at(project, commit)
        corpus = CorpusChange(before, workspace.corpus) if before else None
    base = Base(revision, retrieval and retrieval.joined(answers), deliberate, corpus)
    verdict = decide(current, project.params.gate.rules, pinned, base, part)
    verdict.warnings += about_judge if part != "retrieval" else []
    changed = what_changed(project, commit if base.results else None, verdict, current, corpus)
    texts = workspace.texts(with_text, with_answers=part != "retrieval")
    return replace(gate_report(verdict, current.only(part), texts, changed), part=part)


def accept(project: Project, reason: str) -> Pin:
    if not reason.strip():
        raise UserError("The reason is empty. Say why these results should be the baseline.")
    results, previous = Workspace(project).settled_results(), None
    with suppress(UserError):  # accepting is also how a lost or conflicted baseline is replaced
        previous = stored.read_pin(project)
    pinned = pin(results, project.params.gate.rules, reason.strip(), previous)
    stored.write_pin(project, pinned)
    return pinned


def base_commit(project: Project, revision: str) -> str | None:
    """None for the current branch before its first commit."""
    commit = project.git.commit(revision)
    if commit is None and project.git.branch() != revision:
        if project.git.top() is None:
            raise UserError(
                "This folder is in no Git repository that Git will open. See: git status"
            )
        branch = revision.removeprefix("origin/")
        raise UserError(
            f"Git does not know the revision {revision!r}. Check the name, or fetch it: "
            f"git fetch --depth 1 origin +refs/heads/{branch}:refs/remotes/origin/{branch}"
        )
    return commit


def _documents_at(project: Project, commit: str) -> Corpus | None:
    with suppress(UserError), TemporaryDirectory() as folder:
        text = decode_text(project.git.show(commit, project.params_file) or b"", commit)
        settings = check_params(parse_yaml(text, commit), commit).corpus
        project.git.export(commit, [project.root / settings.path], Path(folder, "tree"))
        prefix = project.git.text("rev-parse", "--show-prefix") or ""
        return read_corpus(
            Path(os.path.normpath(Path(folder, "tree", prefix, settings.path))), settings
        )
    return None


def stored_at(
    project: Project, commit: str | None, path: Path, kind: type[stored.R]
) -> stored.R | None:
    if commit and (content := project.git.show(commit, path)):
        with suppress(UserError):
            return stored.decode(content, kind, path)
    return None
