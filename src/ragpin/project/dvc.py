"""Running DVC."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from ragpin.errors import UserError
from ragpin.text.wording import excerpt

# Naming them leaves a team's other stages in the same dvc.yaml alone.
LAST_STAGES = ["score", "judge"]


def dvc(root: Path, *arguments: str, capture: bool = False) -> str:
    """Run DVC. Its output is progress, and goes to stderr unless it is captured."""
    # Stages look for `ragpin` on PATH, where an environment that was not activated is missing.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    done = subprocess.run(
        [sys.executable, "-P", "-m", "dvc", *arguments],
        cwd=root,
        env=os.environ | {"PATH": path, "DVC_NO_ANALYTICS": "1", "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE if capture else 2,
        stderr=subprocess.PIPE if capture else None,
        encoding="utf-8",
    )
    if done.returncode:
        why = excerpt(done.stderr, 1000) if capture else "its messages above say why."
        raise UserError(f"`dvc {' '.join(arguments)}` failed: {why}")
    return done.stdout or ""


def dvc_file_of(path: Path) -> Path | None:
    """Return the .dvc file that tracks this path or a folder above it."""
    path = Path(os.path.normpath(path))
    named = (folder for folder in (path, *path.parents) if folder.name.strip("."))
    files = (folder.with_name(f"{folder.name}.dvc") for folder in named)
    return next((file for file in files if file.is_file()), None)


def get_from_dvc(root: Path, commit: str, name: str, target: Path) -> None:
    """Write what DVC tracks under this name at a commit, from its cache or else its remote."""
    if target.exists():
        return
    from dvc.api import DVCFileSystem
    from dvc.repo import Repo

    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        top = Repo.find_root(str(root))
        inside = Path(os.path.relpath(root / name, top)).as_posix()
        DVCFileSystem(top, rev=commit).get(f"/{inside}", str(target), recursive=True)
    except Exception as error:  # each kind of remote has its own ways to fail
        raise UserError(f"DVC cannot get {name} of {commit[:12]} ({error!r}).") from None
