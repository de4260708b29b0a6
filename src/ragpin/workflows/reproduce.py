"""Bringing the pipeline up to date."""

from ragpin.errors import UserError
from ragpin.project.conflicts import sides
from ragpin.project.dvc import dvc
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.workflows.workspace import Workspace

# Naming them leaves a team's other stages in the same dvc.yaml alone.
LAST_STAGES = ["score", "judge"]


def reproduce(project: Project) -> None:
    if project.dvc_lock.exists() and len(versions := sides(project.dvc_lock.read_bytes())) > 1:
        write(project.dvc_lock, versions[0])
    dvc(project.root, "repro", *LAST_STAGES)
    try:
        Workspace(project).current_results()
    except UserError:  # DVC trusts its lock, which a merge can leave describing neither side
        dvc(project.root, "repro", "--force", *LAST_STAGES)
