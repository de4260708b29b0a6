"""Making, joining and comparing fingerprints."""

import os
from pathlib import Path
from typing import Any

from ragpin.errors import UserError
from ragpin.pipeline.stage import Fingerprint
from ragpin.project.layout import Project
from ragpin.project.params import flatten
from ragpin.text.digest import digest


def merge(*parts: Fingerprint) -> Fingerprint:
    """Join the fingerprints of a stage's inputs, which must agree where they overlap."""
    merged: Fingerprint = {}
    for part in parts:
        for name, value in part.items():
            if merged.setdefault(name, value) != value:
                raise UserError(
                    f"Earlier stages are out of step: they differ in {name}. Run: dvc repro --force"
                )
    return dict(sorted(merged.items()))


def differences(old: Fingerprint, new: Fingerprint) -> dict[str, tuple[Any, Any]]:
    """Return what changed, by dotted name, each with its old and its new value."""
    before, after = flatten(old), flatten(new)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def outdated(saved: Fingerprint, expected: Fingerprint) -> list[str]:
    """Name what has changed since an output was saved. What only running it tells is left out."""
    return list(differences({name: saved.get(name) for name in expected}, expected))


def path_digest(project: Project, param: str, name: str) -> str:
    """Hash the file or the folder that a param names."""
    if name not in project.digests:
        path = project.named_path(param, name)
        project.digests[name] = file_digest(path) if path.is_file() else _folder(project, path)
    return project.digests[name]


def file_digest(path: Path) -> str:
    return digest(path.read_bytes().replace(b"\r\n", b"\n"))


def _folder(project: Project, folder: Path) -> str:
    # What Git ignores, such as logs and bytecode, would differ between a laptop and CI.
    files = project.git.visible_files(folder) or list(folder.rglob("*"))
    return digest(
        {
            Path(os.path.relpath(file, folder)).as_posix(): file_digest(file)
            for file in files
            if file.is_file() and "__pycache__" not in file.parts
        }
    )
