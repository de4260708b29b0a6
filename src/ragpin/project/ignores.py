"""Keeping a repository's ignore rules from hiding the files that belong in Git."""

import re
from pathlib import Path

from ragpin.formats.files import write
from ragpin.project.git import Git
from ragpin.project.scaffold import with_lines


def reveal(git: Git, paths: list[Path]) -> list[Path]:
    """Add exceptions for exactly these files and folders. Returns the ignore files that changed."""
    changed = []
    for path in paths:
        if not git.ignored([path, *path.rglob("*")]):
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        for parent in reversed(path.relative_to(git.folder).parents[:-1]):
            if git.ignored([git.folder / parent]):  # all else in it stays ignored
                changed.append(_add(git.folder, git.folder / parent, ["!{}/", "{}/*"]))
        changed.append(_add(git.folder, path, ["!{}", "!{}/**"] if path.is_dir() else ["!{}"]))
    return list(dict.fromkeys(changed))


def _add(root: Path, path: Path, rules: list[str]) -> Path:
    """Add rules to the nearest ignore file, which has the last word."""
    home = next(above for above in path.parents if above == root or (above / ".gitignore").exists())
    name = "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path.relative_to(home).as_posix())
    file = home / ".gitignore"
    write(file, with_lines(file, [rule.format(name) for rule in rules]))
    return file
