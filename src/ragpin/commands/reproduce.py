"""Bringing the record up to date."""

from contextlib import suppress

from ragpin.errors import UserError
from ragpin.formats.files import write
from ragpin.formats.records import read_text
from ragpin.pipeline import dvc_yaml
from ragpin.pipeline.lookups import current_results
from ragpin.pipeline.runner import Runner
from ragpin.project.conflicts import sides
from ragpin.project.dvc import LAST_STAGES, dvc
from ragpin.project.layout import Project


def reproduce(project: Project) -> None:
    """Run the pipeline, by force if a merge has left DVC's lock describing neither side."""
    if (text := dvc_yaml.synced(project)) != read_text(project.pipeline):
        write(project.pipeline, text)
    if project.dvc_lock.exists() and len(versions := sides(project.dvc_lock.read_bytes())) > 1:
        write(project.dvc_lock, versions[0])
    else:
        dvc(project.root, "repro", *LAST_STAGES)
        with suppress(UserError):
            current_results(Runner(Project(project.root)))
            return
    dvc(project.root, "repro", "--force", *LAST_STAGES)
