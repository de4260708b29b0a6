"""The whole CI job."""

import os
from pathlib import Path

from ragpin.errors import UserError
from ragpin.gate.comparison import of_kind
from ragpin.llm.client import NO_CALLS
from ragpin.llm.server import key_env
from ragpin.measures.names import Part
from ragpin.measures.results import Results, means
from ragpin.project.dvc import dvc, dvc_file_of
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.project.params import Params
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


def ci(
    project: Project, revision: str | None, with_text: bool, part: Part | None
) -> tuple[str, GateReport]:
    """The table of `dvc metrics diff` and the report. It leaves committed files as they were."""
    committed = {path: path.read_bytes() for path in project.results_files if path.exists()}
    table = ""
    try:
        commit = base_commit(project, revision or project.params.gate.base)
        workspace = Workspace(project)
        notes = _recompute(workspace, committed.get(project.checksum, b""), part)
        if commit:
            name = revision or project.params.gate.base
            table = dvc(project.root, "metrics", "diff", name, capture=True)
        report = gate(workspace, revision, with_text, part)
        report.notes = [*notes, *report.notes]
    except UserError as error:
        report = cannot_judge(str(error))
    finally:
        for path, content in committed.items():
            if not path.exists() or path.read_bytes() != content:
                write(path, content)
    _publish(project, report)
    return table, report


def _recompute(workspace: Workspace, checksum: bytes, part: Part | None) -> list[str]:
    """DVC trusts what is committed, so every stage is forced. Returns what could not be."""
    project = workspace.project
    if not project.corpus.exists() and (tracked := dvc_file_of(project.corpus)):
        dvc(project.root, "pull", project.relative(tracked))
    with_answers = part != "retrieval"
    claimed = workspace.settled_results(with_answers)
    if checksum.split()[:1] != [workspace.checksum.encode()]:
        raise UserError(f"{project.checksum} is not the checksum of the corpus. {_FIX}")
    if key := _missing_key(project.params):
        return [
            f"{key} is not set, so nothing was recomputed. "
            "The committed results are used, since their fingerprint matches."
        ]
    stages = LAST_STAGES if with_answers else LAST_STAGES[:1]
    dvc(project.root, "repro", "--force", *stages, environment={NO_CALLS: "1"})
    if wrong := _disagreements(claimed, Workspace(project).current_results(with_answers)):
        raise UserError(f"The committed results are not the recomputed ones: {some(wrong)}. {_FIX}")
    sections = ("synth", "answer", "judge") if with_answers else ("synth",)
    paid = [
        it
        for it in sections
        if getattr(project.params, it).kind not in ("none", "offline", "extractive")
    ]
    return [
        f"No model was asked: the committed {it} rows are used, since their fingerprint matches."
        for it in paid
    ]


def _missing_key(params: Params) -> str | None:
    """One that retrieval itself needs."""
    index = params.index
    names = [params.retriever.api_key_env]
    names += [key_env(index.base_url, index.api_key_env)] if index.embeds and index.base_url else []
    return next((name for name in names if name and not os.environ.get(name)), None)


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
