"""Running DVC."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from ragpin.errors import UserError


def dvc(
    root: Path, *arguments: str, capture: bool = False, environment: Mapping[str, str] = {}
) -> str:
    """DVC's output is progress, and goes to stderr unless it is captured."""
    # Stages look for `ragpin` on PATH, where an environment that was not activated is missing.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    done = subprocess.run(
        [sys.executable, "-P", "-m", "dvc", *arguments],
        cwd=root,
        env=os.environ
        | {"PATH": path, "DVC_NO_ANALYTICS": "1", "PYTHONIOENCODING": "utf-8", **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE if capture else 2,
        encoding="utf-8",
    )
    if done.returncode:
        raise UserError(f"`dvc {' '.join(arguments)}` failed; its messages above say why.")
    return done.stdout or ""


def dvc_file_of(path: Path) -> Path | None:
    """The .dvc file that tracks this path or a folder above it."""
    path = Path(os.path.normpath(path))
    files = (it.with_name(f"{it.name}.dvc") for it in (path, *path.parents) if it.name.strip("."))
    return next((file for file in files if file.is_file()), None)
