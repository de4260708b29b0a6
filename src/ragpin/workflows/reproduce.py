"""Bringing the pipeline up to date."""

from contextlib import suppress

from ragpin.errors import UserError
from ragpin.project.conflicts import sides
from ragpin.project.dependencies import STAGES_WITH_OWN_FILES, declare
from ragpin.project.dvc import dvc
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.workflows.workspace import Workspace

# Naming them leaves a team's other stages in the same dvc.yaml alone.
LAST_STAGES = ["score", "judge"]


def reproduce(project: Project) -> None:
    """DVC trusts its lock, which a merge can leave describing neither side."""
    for stage in STAGES_WITH_OWN_FILES:  # DVC will not start a stage that lists a deleted file
        declare(project, stage)
    if project.dvc_lock.exists() and len(versions := sides(project.dvc_lock.read_bytes())) > 1:
        write(project.dvc_lock, versions[0])
    else:
        dvc(project.root, "repro", *LAST_STAGES)
        with suppress(UserError):
            Workspace(project).current_results()
            return
    dvc(project.root, "repro", "--force", *LAST_STAGES)
