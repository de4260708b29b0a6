"""The documents in a folder."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from ragpin.corpus.parsers import SUFFIXES, parse_all, refuse_if_large
from ragpin.corpus.settings import CorpusSettings
from ragpin.errors import UserError
from ragpin.progress import log
from ragpin.text.wording import count, some


def read_folder(root: Path, settings: CorpusSettings) -> Iterator[tuple[str, str, str]]:
    """Each document's place, ID and text."""
    included, excluded = _matcher(settings.include, True), _matcher(settings.exclude, False)
    # A pattern such as *.adoc asks for that type by name, and it is read as plain text.
    asked = {os.path.splitext(pattern)[1].lower() for pattern in settings.include or ()}  # noqa: PTH122
    readable = {*SUFFIXES, *asked} - {""}
    names, skipped = [], Counter[str]()
    for name, entry in _walk(root, "", excluded):
        suffix = os.path.splitext(name)[1].lower()  # noqa: PTH122
        if not included(name):
            continue
        if suffix in readable:
            refuse_if_large(entry.stat().st_size, entry.path)
            names.append(name)
        else:
            skipped[suffix or "no suffix"] += 1
    if skipped:
        kinds = some(f"{suffix}: {n}" for suffix, n in skipped.most_common())
        log.info("Skipped %s of other types (%s)", count(skipped.total(), "file"), kinds)
    paths = [root / name for name in names]
    for name, path, text in zip(names, paths, parse_all(paths), strict=True):
        yield str(path), unicodedata.normalize("NFC", name), text


def _matcher(patterns: tuple[str, ...] | None, default: bool) -> Callable[[str], bool]:
    if not patterns:
        return lambda name: default
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file


def _walk(
    folder: Path | str, prefix: str, excluded: Callable[[str], bool]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """POSIX paths of the files below `folder`, without hidden ones and Word's lock files."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name = prefix + entry.name + "/" * entry.is_dir()
        if entry.name.startswith((".", "~$")) or excluded(name):
            continue
        if not name.isprintable() and name != name.encode(errors="replace").decode():
            raise UserError(f"The name of {entry.path} is not UTF-8. Rename it.")
        if not entry.is_dir():
            yield name, entry
        elif entry.is_symlink():
            raise UserError(
                f"{entry.path} links to a folder, and DVC would not see changes behind the link. "
                "Put the folder itself there."
            )
        else:
            yield from _walk(entry.path, name, excluded)
