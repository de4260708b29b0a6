"""Writing the files that follow from the params and from the installed ragpin."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ragpin.formats.files import write
from ragpin.formats.records import read_text
from ragpin.pipeline import dvc_yaml
from ragpin.pipeline.table import files_in_git, stages
from ragpin.project.ci import edits
from ragpin.project.ci.jobs import Jobs
from ragpin.project.ignores import reveal
from ragpin.project.layout import Project
from ragpin.project.requirements import REQUIREMENTS, pin_files
from ragpin.project.scaffold import git_settings


@dataclass
class Plan:
    contents: dict[Path, bytes | None] = field(default_factory=dict)
    """The files that change. None deletes one."""
    edited: dict[Path, str] = field(default_factory=dict)
    """The CI jobs that a team has edited, each with the text that it would get."""
    notes: list[str] = field(default_factory=list)


def sync(project: Project, forges: Sequence[str] = (), check: bool = False) -> Plan:
    """Bring the files up to date, or with `check` only find those that are not."""
    planned = plan(project, project.git.top() or project.root.resolve(), forges)
    if not check:
        carry_out(planned)
        record = [project.root / name for name in recorded_paths(project)]
        reveal(project.git, [*record, *project.root.glob("ragpin-*.whl")])
    for path, text in planned.edited.items():
        write(draft := project.scratch() / "sync" / path.name, text)
        planned.notes.append(
            f"{path} was edited outside the places that are marked as yours, so it is left alone. "
            f"Move your edits into those places in {draft}, and put that file in its stead."
        )
    return planned


def plan(project: Project, top: Path, forges: Sequence[str]) -> Plan:
    """Work out every file before any is written. The jobs are those that exist, and `forges`."""
    params, planned, recorded = project.params, Plan(), recorded_paths(project)
    texts = {project.pipeline: dvc_yaml.synced(project)} | git_settings(project, recorded)
    jobs = Jobs(project, top, recorded)
    for kind in ("github", "gitlab", "probe"):
        path = jobs.path(kind)
        if not (path.exists() or kind in forges):
            continue
        existing = read_text(path) if path.exists() else ""
        theirs = read_text(jobs.gitlab_ci) if jobs.gitlab_ci.exists() else ""
        fresh = jobs.text(kind, edits.outside(theirs, jobs))
        if (text := edits.rewritten(existing, fresh, jobs)) is None:
            planned.edited[path] = edits.marked(fresh)
        else:
            texts[path] = text
        if path.parent.name == ".gitlab" and f".gitlab/{path.name}" not in theirs:
            planned.notes.append(f"Add to .gitlab-ci.yml: include: .gitlab/{path.name}")
    contents: dict[Path, bytes | None] = {path: text.encode() for path, text in texts.items()}
    if params.code == REQUIREMENTS:
        contents |= pin_files(project.root, with_torch=params.judge.kind == "local")
    for path, content in contents.items():
        old = path.read_bytes() if path.exists() else None
        if content not in (old, old and old.replace(b"\r\n", b"\n")):
            planned.contents[path] = content
        if content and path.suffix == ".whl":
            planned.notes.append(
                "CI cannot reach the place that ragpin was installed from, so it installs "
                f"{path.name}, which is a copy of this ragpin. Commit it."
            )
    return planned


def carry_out(planned: Plan) -> None:
    for path, content in planned.contents.items():
        if content is None:
            path.unlink()
        else:
            write(path, content)


def recorded_paths(project: Project) -> list[str]:
    """Name the record: what the pipeline writes for Git."""
    return ["dvc.lock", *(file.path for file in files_in_git(list(stages(project).values())))]
