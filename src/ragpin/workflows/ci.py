"""The whole CI job."""

import os
from pathlib import Path

from ragpin.errors import UserError
from ragpin.gate.comparison import of_kind
from ragpin.measures.results import Results, means
from ragpin.project.dvc import dvc, dvc_file_of
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.project.results import read_results
from ragpin.report.forms import FORMS
from ragpin.report.gate import GateReport, cannot_judge
from ragpin.text.wording import some
from ragpin.workflows.gating import base_commit, gate
from ragpin.workflows.reproduce import LAST_STAGES
from ragpin.workflows.workspace import Workspace

# Floats differ between machines, and that can swap two hits.
TOLERANCE = 0.005

_FILES = {"markdown": "report.md", "html": "report.html", "json": "report.json"}
_FIX = "Run dvc repro --force, and commit what it changes."


def ci(project: Project, revision: str | None, with_text: bool) -> tuple[str, GateReport]:
    """The table of `dvc metrics diff` and the report. It leaves committed files as they were."""
    committed = {path: path.read_bytes() for path in project.results_files if path.exists()}
    table = ""
    try:
        commit = base_commit(project, revision or project.params.gate.base)
        workspace = Workspace(project)
        _recompute(workspace, committed.get(project.checksum, b""))
        if commit:
            name = revision or project.params.gate.base
            table = dvc(project.root, "metrics", "diff", name, capture=True)
        report = gate(workspace, revision, with_text)
    except UserError as error:
        report = cannot_judge(str(error))
    finally:
        for path, content in committed.items():
            if not path.exists() or path.read_bytes() != content:
                write(path, content)
    _publish(project, report)
    return table, report


def _recompute(workspace: Workspace, checksum: bytes) -> None:
    """DVC trusts what is committed, so every stage is forced."""
    project = workspace.project
    if not project.corpus.exists() and (tracked := dvc_file_of(project.corpus)):
        dvc(project.root, "pull", project.relative(tracked))
    claimed = workspace.settled_results()
    if checksum.split()[:1] != [workspace.checksum.encode()]:
        raise UserError(f"{project.checksum} is not the checksum of the corpus. {_FIX}")
    dvc(project.root, "repro", "--force", *LAST_STAGES)
    if wrong := _disagreements(claimed, read_results(project)):
        raise UserError(f"The committed results are not the recomputed ones: {some(wrong)}. {_FIX}")


def _disagreements(claimed: Results, recomputed: Results) -> list[str]:
    wrong = []
    for generated, prefix in ((False, ""), (True, "synthetic.")):
        old, new = (means(of_kind(results, generated)) for results in (claimed, recomputed))
        for name in old | new:
            if name not in old.keys() & new.keys() or abs(old[name] - new[name]) > TOLERANCE * max(
                new[name], 1
            ):
                wrong.append(
                    f"{prefix}{name} is {new.get(name, 'absent')}, not {old.get(name, 'absent')}"
                )
    return wrong


def _publish(project: Project, report: GateReport) -> None:
    for form, name in _FILES.items():
        write(project.report / name, FORMS[form](report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(FORMS["markdown"](report))
