"""What results were made from, by content.

Each stage adds what it read to the inputs that came with its dependencies, so results name what
they really came from, however DVC was run. The gate works out the same from the workspace.
"""

import os
from pathlib import Path
from typing import Any

import msgspec

from ragpin.errors import UserError
from ragpin.external.settings import OWN_KINDS, CallSettings
from ragpin.labels.evalset import Query, content_digest
from ragpin.project.build import Inputs
from ragpin.project.layout import Project
from ragpin.project.params import flatten
from ragpin.text.digest import digest

# They change how work is done or where it is kept, and never its result.
_OPERATIONAL = ("timeout", "concurrency", "code")


def section(project: Project, name: str) -> Inputs:
    values = msgspec.json.decode(msgspec.json.encode(getattr(project.params, name)))
    given = {key: value for key, value in values.items() if value is not None}
    return {name: {key: value for key, value in given.items() if key not in _OPERATIONAL}}


def code(project: Project) -> Inputs:
    return {"code": _path_digest(project, "code", project.params.code)}


def after(project: Project, stage: str, upstream: Inputs) -> Inputs:
    """The inputs of a stage that reads the params of its own name."""
    return merge(upstream, code(project), section(project, stage))


def retriever(project: Project) -> Inputs:
    return own_code(project, "retriever", project.params.retriever)


def own_code(project: Project, name: str, settings: CallSettings) -> Inputs:
    """A section that may call the team's own code, which must then be declared."""
    inputs = section(project, name)
    if settings.kind in OWN_KINDS and settings.code:
        declared = (project.root / settings.code).resolve()
        entries = [it for it in settings.entry_files() if (project.root / it).is_file()]
        if entries and not any(
            (project.root / it).resolve().is_relative_to(declared) for it in entries
        ):
            raise UserError(
                f"params.yaml: {name}.code is {settings.code}, so a change to {entries[0]} would "
                "go unseen. Name that file, or a folder with it and all that it uses."
            )
        inputs[f"{name}.code"] = _path_digest(project, f"{name}.code", settings.code)
    return inputs


def generated(queries: list[Query]) -> Inputs:
    return {"generated queries": content_digest(queries)}


def query_texts(queries: list[Query]) -> Inputs:
    return {"queries": digest({query.id: query.text for query in queries})}


def labels(project: Project, queries: list[Query]) -> Inputs:
    return {"labels": content_digest(queries), "label lock": _file_digest(project.lock)}


def scoring(project: Project) -> Inputs:
    return section(project, "context") | {"measures": sorted(project.params.measures)}


def of_workspace(
    project: Project, checksum: str, labelled: list[Query], synthetic: list[Query]
) -> Inputs:
    """The inputs that results made now would have."""
    return merge(
        {"corpus": checksum},
        code(project),
        *(section(project, name) for name in ("chunk", "index", "synth")),
        generated(synthetic),
        query_texts(labelled + synthetic),
        labels(project, labelled),
        retriever(project),
        scoring(project),
    )


def merge(*parts: Inputs) -> Inputs:
    merged: Inputs = {}
    for part in parts:
        for name, value in part.items():
            if merged.setdefault(name, value) != value:
                raise UserError(
                    f"Earlier stages are out of step: they differ in {name}. Run: dvc repro --force"
                )
    return dict(sorted(merged.items()))


def differences(old: Inputs, new: Inputs) -> dict[str, tuple[Any, Any]]:
    """What changed, by dotted name."""
    before, after = flatten(old), flatten(new)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _path_digest(project: Project, key: str, name: str) -> str:
    path = project.root / name
    if not path.exists():
        raise UserError(f"params.yaml: {key} names {name}, which does not exist. Correct the path.")
    if path.is_file():
        return _file_digest(path)
    # What Git ignores, such as logs and bytecode, would differ between a laptop and CI.
    files = project.git.visible_files(path) or list(path.rglob("*"))
    return digest(
        {
            Path(os.path.relpath(file, path)).as_posix(): _file_digest(file)
            for file in files
            if file.is_file() and "__pycache__" not in file.parts
        }
    )


def _file_digest(path: Path) -> str:
    return digest(path.read_bytes().replace(b"\r\n", b"\n"))
