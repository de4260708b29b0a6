"""The documents in a folder."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from ragpin.corpus.parsers import SUFFIXES, OpenCache, parse_all, refuse_if_large
from ragpin.corpus.settings import CorpusSettings
from ragpin.errors import UserError
from ragpin.progress import log
from ragpin.text.wording import count, some


def read_folder(root: Path, names: list[str], cache: OpenCache) -> Iterator[tuple[str, str, str]]:
    """Yield the place, ID and text of each of these documents."""
    paths = [root / name for name in names]
    for name, path, text in zip(names, paths, parse_all(paths, cache), strict=True):
        yield str(path), unicodedata.normalize("NFC", name), text


def list_documents(
    root: Path,
    settings: CorpusSettings,
    is_private: Callable[[str], bool] = lambda name: False,
    is_checked_out: Callable[[str], bool] = lambda name: False,
) -> list[str]:
    """Return the POSIX paths of the documents below `root`, and say what was left out.

    A link counts only where it leads to another of the documents, or where `is_checked_out` says
    that version control put it there. Any other link could lead to anything on this machine.
    """
    included, excluded = _matcher(settings.include, True), _matcher(settings.exclude, False)
    # A pattern such as *.adoc asks for that type by name, and it is read as plain text.
    asked = {os.path.splitext(pattern)[1].lower() for pattern in settings.include or ()}  # noqa: PTH122
    readable = {*SUFFIXES, *asked} - {""}
    names, links, strays, private, skipped = [], [], [], [], Counter[str]()
    for name, entry in _walk(root, "", excluded):
        suffix = os.path.splitext(name)[1].lower()  # noqa: PTH122
        if entry.is_symlink() and not Path(entry.path).is_file():
            strays.append(name)
        elif not included(name):
            continue
        elif suffix not in readable:
            skipped[suffix or "no suffix"] += 1
        elif is_private(name):
            private.append(name)
        elif entry.is_symlink() and not is_checked_out(name):
            links.append(name)
        else:
            refuse_if_large(entry.stat().st_size, entry.path)
            names.append(name)
    real_root = root.resolve()
    documents = {real_root / name for name in names} if links else set()
    for name in links:
        if (root / name).resolve() in documents:
            names.append(name)
        else:
            strays.append(name)
    if skipped:
        kinds = some(f"{suffix}: {files}" for suffix, files in skipped.most_common())
        log.info("Skipped %s of other types (%s)", count(skipped.total(), "file"), kinds)
    if private:
        log.warning("Left out %s that Git ignores: %s", count(len(private), "file"), some(private))
    if strays:
        what = count(len(strays), "link")
        log.warning("Left out %s to no document of the corpus: %s", what, some(strays))
    return names


def _matcher(patterns: tuple[str, ...] | None, default: bool) -> Callable[[str], bool]:
    if not patterns:
        return lambda name: default
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file


def _walk(
    folder: Path | str, prefix: str, excluded: Callable[[str], bool]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield the files below `folder` by POSIX path, without hidden ones and Word's lock files."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        is_folder = entry.is_dir(follow_symlinks=False)
        name = f"{prefix}{entry.name}/" if is_folder else prefix + entry.name
        if entry.name.startswith((".", "~$")) or excluded(name):
            continue
        if not name.isprintable() and name != name.encode(errors="replace").decode():
            raise UserError(f"The name of {entry.path} is not UTF-8. Rename it.")
        if is_folder:
            yield from _walk(entry.path, name, excluded)
        else:
            yield name, entry
