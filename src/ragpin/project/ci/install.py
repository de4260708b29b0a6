"""The commands that install ragpin and a team's own application in CI."""

import os
import shlex
from pathlib import Path

from ragpin.calls.settings import ADDRESSES, as_list
from ragpin.project.layout import Project
from ragpin.project.requirements import REQUIREMENTS

# uv and Poetry only export their lock, so that all goes into the environment that has ragpin.
_TOOLS = 'python -m venv "${TMPDIR:-/tmp}/tools" && "${TMPDIR:-/tmp}/tools/bin/pip" install'
_EXPORTED = '"${TMPDIR:-/tmp}/application.txt"'
_BY_FILE = {
    "uv.lock": [
        f"{_TOOLS} uv",
        f'"${{TMPDIR:-/tmp}}/tools/bin/uv" export --frozen --no-dev --no-hashes > {_EXPORTED}',
        f"pip install --requirement {_EXPORTED}",
    ],
    "poetry.lock": [
        f"{_TOOLS} poetry poetry-plugin-export",
        f'"${{TMPDIR:-/tmp}}/tools/bin/poetry" export --without-hashes > {_EXPORTED}',
        f"pip install --requirement {_EXPORTED}",
    ],
    "requirements.txt": ["pip install --requirement requirements.txt"],
}


def install_commands(project: Project, top: Path) -> list[str]:
    """Without ragpin's own pins, ragpin is taken to be among the application's requirements."""
    params, root = project.params, project.root.resolve()
    has_pins = params.code == REQUIREMENTS
    commands = [f"pip install --requirement {REQUIREMENTS}"] if has_pins else []
    sections = [
        settings
        for settings in (params.chunk, params.retriever, params.answer)
        if settings.kind in ADDRESSES
    ]
    # The application is the nearest one at or above the project, and any that `code` names.
    starts = [root / name for settings in sections for name in as_list(settings.code)]
    starts += [root] if sections or not has_pins else []
    found: dict[Path, list[str]] = {}
    for start in (path.resolve() for path in starts):
        for folder in (start, *start.parents):
            if folder.is_relative_to(top) and (steps := _steps_in(folder)):
                found[folder] = steps
                break
    for folder, steps in found.items():
        inside = shlex.quote(Path(os.path.relpath(folder, root)).as_posix())
        commands += [step if folder == root else f"(cd {inside} && {step})" for step in steps]
    return commands


def _steps_in(folder: Path) -> list[str]:
    steps = next((steps for name, steps in _BY_FILE.items() if (folder / name).is_file()), [])
    pyproject = folder / "pyproject.toml"
    text = pyproject.read_text("utf-8") if pyproject.is_file() else ""
    is_package = "[build-system]" in text and "package-mode = false" not in text
    if steps and is_package and not (folder / "uv.lock").exists():  # uv's export has the package
        return [*steps, "pip install --no-deps --editable ."]
    if not steps and ("[project]" in text or is_package):
        constraints = (
            "--constraint constraints.txt " if (folder / "constraints.txt").exists() else ""
        )
        return [f"pip install {constraints}--editable ."]
    return steps
