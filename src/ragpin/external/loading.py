"""Importing `module:name` from a project."""

import pkgutil
import sys
from pathlib import Path
from typing import Any


def load(target: str, code: Path) -> Any:
    """The module is looked for in the working folder, then in and beside its declared code."""
    for folder in (code.parent, code, Path.cwd()):
        if folder.is_dir():
            sys.path.insert(0, str(folder.resolve()))
    return pkgutil.resolve_name(target)
