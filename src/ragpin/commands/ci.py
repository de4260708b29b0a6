"""The whole CI job: compute the change, gate it, and publish the report."""

import os
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from ragpin.commands.base import base_of
from ragpin.commands.gate import judge, needs_decisions
from ragpin.commands.placing import place_labels
from ragpin.errors import UserError
from ragpin.formats.files import write
from ragpin.measures.names import PARTS, Part
from ragpin.measures.results import Results
from ragpin.pipeline.lookups import recomputed_results
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.project.documents import dvc_files_of_corpus
from ragpin.project.dvc import dvc
from ragpin.project.git import Git
from ragpin.project.layout import Project
from ragpin.project.results import encode_means, means_path
from ragpin.report.forms import FORMS
from ragpin.report.gate import GateReport, cannot_judge

_FILES = {"markdown": "report.md", "html": "report.html", "json": "report.json"}


def ci(
    project: Project, revision: str | None, with_text: bool, part: Part | None
) -> tuple[str, GateReport]:
    """Return the table of `dvc metrics diff` and the report. No file in Git is changed."""
    try:
        table, report = _run(project, revision, with_text, part)
    except (UserError, OSError) as error:
        table, report = "", replace(cannot_judge(str(error)), part=part)
    except Exception as error:  # the report is all that most people will read
        traceback.print_exc()
        table, report = "", replace(cannot_judge(f"ragpin failed: {error!r}"), part=part)
    _publish(project, report)
    return table, report


def _run(
    project: Project, revision: str | None, with_text: bool, part: Part | None
) -> tuple[str, GateReport]:
    project.model_use, project.reuses_own_replies = "optional", False
    pointers = dvc_files_of_corpus(project)
    if missing := [name for name in pointers if not (project.root / name).with_suffix("").exists()]:
        dvc(project.root, "pull", *missing, capture=True)
    runner, parts = Runner(project), PARTS[:1] if part == "retrieval" else PARTS
    with base_of(runner, revision) as base:
        runner.recompute(CHUNKS)
        if (placing := place_labels(base)).undecided:
            return "", needs_decisions(placing, with_text, part)
        if placing.migration.has_new_chunker:
            raise UserError(
                "The chunker has changed. Run ragpin migrate, and commit its changes to evals/."
            )
        project.travelled_lock = placing.migration.lock
        project.labelled = [
            query for query in project.labelled if query.id not in placing.inherited
        ]
        now = {name: recomputed_results(runner, name) for name in parts}
        then = {name: found for name in parts if (found := base.results(name, now[name]))}
        before = then["retrieval"].joined(then.get("answers")) if "retrieval" in then else None
        current = now["retrieval"].joined(now.get("answers"))
        report = judge(base, before, current, placing, with_text, part)
    report.warnings += sorted(project.unreached)
    return _metrics_diff(then, now) if then else "", report


def _metrics_diff(then: dict[Part, Results], now: dict[Part, Results]) -> str:
    """Run `dvc metrics diff` on a scratch repository, since neither side may be committed."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root, git = Path(folder), Git(Path(folder))
        for part, results in then.items():
            write(root / means_path(part), encode_means(results))
        git.run("init", "--initial-branch", "base")
        git.run("add", "--force", ".")
        author = "-c", "user.name=ragpin", "-c", "user.email=ragpin@localhost"
        commit = git.text(
            *author, "commit-tree", "--no-gpg-sign", "-m", "Base", git.text("write-tree") or ""
        )
        git.run("update-ref", "HEAD", commit or "")
        for part, results in now.items():
            write(root / means_path(part), encode_means(results))
        targets = map(means_path, then)
        try:
            return dvc(root, "metrics", "diff", "base", "--targets", *targets, capture=True)
        except UserError as error:  # the verdict stands without the table
            return f"{error}\n"


def _publish(project: Project, report: GateReport) -> None:
    for form, name in _FILES.items():
        write(project.report / name, FORMS[form](report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(FORMS["markdown"](report))
