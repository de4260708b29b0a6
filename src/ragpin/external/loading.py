"""Importing `module:name` from a project."""

import pkgutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from ragpin.errors import UserError


def load(target: str, root: Path, code: Path) -> Any:
    """The module is looked for in the project, then in and beside its declared code."""
    for folder in (code.parent, code, root):
        if folder.is_dir() and (name := str(folder.resolve())) not in sys.path:
            sys.path.insert(0, name)
    return pkgutil.resolve_name(target)


@contextmanager
def own_code(failure: str) -> Iterator[None]:
    """Around a team's code in this process: its prints are progress, its errors bad input."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except UserError as error:
        raise UserError(f"{failure}: {error}") from None
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise UserError(
            f"{failure}: {error!r} at {frame.filename}:{frame.lineno}. Fix it."
        ) from None
