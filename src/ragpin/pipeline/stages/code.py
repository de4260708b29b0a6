"""The state of a team's own code, which may depend on any file of its repository.

DVC can watch only paths that are listed. So this stage always runs, and the stages that call the
code depend on what it writes.
"""

import hashlib
import os
from pathlib import Path, PurePosixPath

import msgspec
import xxhash

from ragpin.adapters.requests import Home, Memory
from ragpin.calls.settings import CallSettings, Paths, as_list
from ragpin.corpus.settings import ChunkSettings
from ragpin.formats.files import write
from ragpin.pipeline import sources
from ragpin.pipeline.stage import File, Fingerprint, Inputs, Output, Outputs
from ragpin.project.layout import LOCK, Project
from ragpin.project.params import Params
from ragpin.text.digest import digest

State = dict[str, str]
"""A hash for each file, by its path from the project."""

# What ragpin and DVC write in a project, and the labels and params.
_OURS = (
    *("dvc.yaml", "dvc.lock", "params.yaml", ".ragpin/", ".dvc/", "dvc_plots/", "data/build/"),
    *("data/corpus.snapshot.sha256", "metrics/monitor/", "metrics/plots/", "evals/migrations/"),
    *(f"metrics/{part}." for part in ("retrieval", "answers")),
    *(f"evals/{name}." for name in ("labels.lock", "baseline", "unanchored", "rejected")),
    *(f"evals/{name}." for name in ("evalset", "synthetic", "answers", "verdicts", "calibration")),
)


def _output(section: str) -> Output[State]:
    def describe(state: State) -> Fingerprint:
        return {f"{section}.code": digest(state)}

    def save(paths: list[Path], state: State, _: Fingerprint) -> None:
        write(paths[0], msgspec.json.encode(state, order="sorted"))

    def load(paths: list[Path]) -> tuple[State, Fingerprint]:
        state = msgspec.json.decode(paths[0].read_bytes())
        return state, describe(state)

    return Output(
        [File(f"data/build/{section}.code.json")], save, load, describe, known_by_content=True
    )


STATES = {section: _output(section) for section in ("chunk", "retriever", "answer")}


def outputs_for(params: Params) -> dict[str, list[Output[State]]]:
    """Return, for each section, the state of its code if it has any."""
    outputs = {}
    for section, output in STATES.items():
        settings = getattr(params, section)
        has_code = runs_here(settings.kind) or (settings.kind == "http" and settings.code)
        outputs[section] = [output] if has_code else []
    return outputs


def runs_here(kind: str) -> bool:
    return kind in ("python", "command")


def run(inputs: Inputs) -> Outputs:
    project = inputs.project
    repository, states = _repository(project), Outputs()
    for section, outputs in outputs_for(project.params).items():
        if not outputs:
            continue
        settings = getattr(project.params, section)
        if project.origin is None:  # a commit's files are not all on disk yet
            for name in as_list(settings.code):
                project.named_path("code", name)
        state = beyond_git(project.origin or project, settings)
        folders = tuple(
            f"{project.relative(project.root / name)}/" for name in as_list(settings.code)
        )
        for name, object_id in repository.items():
            if runs_here(settings.kind) or f"{name}/".startswith(folders):
                state[name] = object_id
        states[outputs[0]] = _without(state, settings.ignore)
    return states


def beyond_git(project: Project, settings: ChunkSettings | CallSettings) -> State:
    """Return the files of `code` that Git does not see. No commit can bring their past back."""
    state = {}
    for name in as_list(settings.code):
        path = project.root / name
        seen = set(map(project.relative, project.git.visible_files(path)))
        for file in [path] if path.is_file() else path.rglob("*"):
            relative = project.relative(file)
            is_noise = not {"__pycache__", ".git"}.isdisjoint(PurePosixPath(relative).parts)
            if file.is_file() and not (relative in seen or is_noise or relative.startswith(_OURS)):
                state[relative] = ""
    return {name: _hash(project.root / name) for name in _without(state, settings.ignore)}


def home_of(project: Project, section: str) -> Home:
    """Return where a section's code runs. Its module may also be in or beside a path of `code`."""
    root, settings = project.root.resolve(), getattr(project.params, section)
    # A commit's modules must come before those that are installed from the workspace.
    first = project.git.provide_all() if runs_here(settings.kind) else []
    declared = [root / name for name in as_list(settings.code)]
    folders = [root, *declared, *(path.parent for path in declared), *first]
    folders = [folder for folder in folders if folder.is_dir()]
    environment = {}
    if first and settings.kind == "command":
        # The inside of a package could shadow the standard library.
        tops = [str(folder) for folder in folders if not (folder / "__init__.py").exists()]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [*tops, os.getenv("PYTHONPATH")]))
    return Home(root, list(map(str, folders)), environment)


def identity_of(inputs: Inputs, name: str) -> str:
    """Hash the params and the files of a section's code. Its replies hold while this stays."""
    states = [inputs[output] for output in outputs_for(inputs.project.params)[name]]
    return digest([sources.section(name).fingerprint(inputs.project), states])


def memory_of(inputs: Inputs, name: str) -> Memory | None:
    project = inputs.project
    return (
        Memory(project.replies(), identity_of(inputs, name)) if project.reuses_own_replies else None
    )


def _repository(project: Project) -> State:
    """Other ragpin projects' outputs are left out too, or two would outdate each other in turn."""
    project.git.refuse_if_no_repository()
    ids = project.git.object_ids()
    roots = {"", *(name.removesuffix(LOCK) for name in ids if name.endswith(f"/{LOCK}"))}
    ours = tuple(root + name for root in roots for name in _OURS)
    evalset = project.relative(project.evalset)
    return {
        name: object_id
        for name, object_id in ids.items()
        if not (name.startswith(ours) or name == evalset or "__pycache__/" in name)
    }


def _without(state: State, patterns: Paths) -> State:
    """Patterns are read as in a .gitignore file in the project, and may begin with `../`."""
    if not patterns:
        return state
    from pathspec import GitIgnoreSpec

    is_ignored = GitIgnoreSpec.from_lines(as_list(patterns)).match_file
    return {name: value for name, value in state.items() if not is_ignored(name)}


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
