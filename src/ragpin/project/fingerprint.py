"""What results were made from, by content.

Each stage adds what it read to the inputs that came with its dependencies, so results name what
they really came from, however DVC was run. The gate works out the same from the workspace.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ragpin.errors import UserError
from ragpin.labels.evalset import Query, content_digest
from ragpin.project.build import Inputs
from ragpin.project.dependencies import own_files
from ragpin.project.layout import Project
from ragpin.project.params import flatten
from ragpin.project.rows import read_kept
from ragpin.synth.withheld import withheld_ids
from ragpin.text.digest import digest

# They change how work is done or where it is kept, and never its result.
_OPERATIONAL = ("timeout", "concurrency", "code", "api_key_env", "max_calls", "min_auc")


def section(project: Project, name: str) -> Inputs:
    values = msgspec.json.decode(msgspec.json.encode(getattr(project.params, name)))
    given = {key: value for key, value in values.items() if value is not None}
    return {name: {key: value for key, value in given.items() if key not in _OPERATIONAL}}


def code(project: Project) -> Inputs:
    return {"code": _path_digest(project, "code", project.params.code)}


def after(project: Project, stage: str, upstream: Inputs) -> Inputs:
    """The inputs of a stage that reads the params of its own name."""
    own = _own_code(project, f"{stage}.code", own_files(project, stage))
    return merge(upstream, code(project), section(project, stage), own)


def judge(project: Project) -> Inputs:
    inputs = after(project, "judge", {})
    if project.params.judge.kind != "none":
        from ragpin.answers.judges import judge_identity

        inputs["judge identity"] = judge_identity(project.params.judge)
    return inputs


def retriever(project: Project) -> Inputs:
    """Its code must be declared, or DVC and the gate would not see it change."""
    settings, inputs = project.params.retriever, section(project, "retriever")
    if settings.kind == "builtin" or not settings.code:
        return inputs
    declared = (project.root / settings.code).resolve()
    entries = [project.root / it for it in settings.entry_files() if (project.root / it).is_file()]
    if entries and not any(entry.resolve().is_relative_to(declared) for entry in entries):
        raise UserError(
            f"params.yaml: retriever.code is {settings.code}, so a change to {entries[0]} would "
            "go unseen. Name that file, or a folder with it and all that it uses."
        )
    files = [settings.code, *own_files(project, "retrieve")]
    return inputs | _own_code(project, "retriever.code", files)


def model_revision(project: Project, recorded: Inputs) -> Inputs:
    """As this machine has the model; as it was recorded where the machine lacks it."""
    index, revision = project.params.index, recorded.get("model revision")
    if index.embeds and not (index.base_url or own_files(project, "index")):
        from ragpin.llm.hub import cached_folder

        with suppress(UserError):
            folder = cached_folder(index.model_name, index.revision, "**/model.onnx")
            revision = folder.name if folder else revision
    return {"model revision": revision} if index.embeds else {}


def generated(queries: list[Query]) -> Inputs:
    return {"generated queries": content_digest(queries)}


def withheld(ids: set[str]) -> Inputs:
    return {"reviewed queries": digest(sorted(ids))} if ids else {}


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
        *(after(project, name, {}) for name in ("chunk", "index", "synth")),
        generated(synthetic),
        withheld(withheld_ids(labelled, read_kept(project.rejected, dict))),
        query_texts(labelled + synthetic),
        labels(project, labelled),
        retriever(project),
        scoring(project),
    )


def of_answers(project: Project, retrieval: Inputs) -> Inputs:
    upstream = {name: value for name, value in retrieval.items() if name != "measures"}
    return merge(after(project, "answer", upstream), judge(project))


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


def _own_code(project: Project, key: str, names: list[str]) -> Inputs:
    return {key: digest([_path_digest(project, key, name) for name in names])} if names else {}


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
