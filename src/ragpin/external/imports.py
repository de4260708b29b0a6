"""Which of a team's own files its Python code imports, read without running it."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path


def module_files(target: str) -> list[str]:
    module = target.partition(":")[0].replace(".", "/")
    return [f"{module}.py", f"{module}/__init__.py", f"{module}/__main__.py"]


def imported_files(entries: list[Path], folders: list[Path]) -> set[Path]:
    """The entries, and all that they import from these folders, however indirectly."""
    found: set[Path] = set()
    waiting = [entry for entry in entries if entry.suffix == ".py"]
    while waiting:
        if (file := waiting.pop()) not in found and file.is_file():
            found.add(file)
            waiting += _candidates(file, folders)
    return found


def _candidates(file: Path, folders: list[Path]) -> Iterator[Path]:
    # Importing a module runs the packages around it.
    yield (file.parent.parent if file.stem == "__init__" else file.parent) / "__init__.py"
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # running it gives the better message
        return
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        names, homes = [alias.name for alias in node.names], folders
        if isinstance(node, ast.ImportFrom):
            if node.module:
                names = [node.module, *(f"{node.module}.{name}" for name in names)]
            if node.level:
                homes = list(file.parents[node.level - 1 : node.level])
        yield from (home / it for home in homes for name in names for it in module_files(name)[:2])
