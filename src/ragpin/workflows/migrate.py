"""Recording a migration."""

from ragpin.errors import UserError
from ragpin.labels.evalset import rewrite
from ragpin.labels.lock import Lock
from ragpin.labels.migration import Migration
from ragpin.project.dvc import dvc
from ragpin.project.files import write
from ragpin.project.layout import Project
from ragpin.project.locks import decode_lock, encode_lock, lock_content
from ragpin.report.labels import undecided_message
from ragpin.workflows.workspace import Workspace


def plan(workspace: Workspace) -> Migration:
    project = workspace.project
    content = lock_content(project)
    lock = decode_lock(content, project.lock) if content else Lock()
    return Migration(workspace.resolver, workspace.labelled, lock, project.params.chunk)


def migrate(project: Project) -> Migration:
    migration = plan(Workspace(project))
    if migration.undecided:
        raise UserError(undecided_message(migration.undecided))
    if rows := migration.next_rows():
        write(project.evalset, rewrite(project.evalset.read_bytes(), rows), durable=True)
    write(project.lock, encode_lock(migration.next_lock()), durable=True)
    dvc(project.root, "repro")
    return migration
