"""Which document an imported label means."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath
from urllib.parse import unquote

from ragpin.locate.pages import Page
from ragpin.progress import log
from ragpin.text.wording import count, some

Parts = tuple[str, ...]

_ROOTED = re.compile(r"(?:\.{0,2}|~|[A-Za-z]:|file:)[/\\]")


class Finder:
    """A finder matches document names, as people write them, with the IDs of the corpus."""

    def __init__(self, pages: dict[str, Page]) -> None:
        self.pages = pages

    def by_name(self, written: str) -> str:
        """Return the one document that a name means, or else the name.

        The name may be in another case, or lack the document's folder or suffix.
        """
        name = unicodedata.normalize("NFC", written.strip())
        for spelling in (name, unquote(name)):
            if spelling in self.pages:
                return spelling
        path = "/".join(_parts(unquote(name)))
        meant = self._by_path.get(path) or self._by_short_name.get(path, [])
        return meant[0] if len(meant) == 1 else written.strip()

    def by_names(self, written: Iterable[str]) -> dict[str, str]:
        """Return the document for each name in a file. Names may hold the path to the corpus."""
        found = {name: self.by_name(name) for name in written}
        paths = {name: _parts(name) for name, doc_id in found.items() if doc_id not in self.pages}
        shared = self._shared_folders(set(paths.values())) if len(paths) == len(found) else 0
        basenames = Counter(parts[-1:] for parts in set(map(_parts, found))) if paths else Counter()
        for name, parts in paths.items():
            if shared:
                found[name] = self._only(parts[shared:]) or found[name]
            elif _ROOTED.match(name.strip()) and basenames[parts[-1:]] == 1:
                found[name] = self._only(self._longest_tail(parts)) or found[name]
        changed = [f"{name} as {found[name]}" for name in found if found[name] != name.strip()]
        if changed:
            log.info("Read %s: %s", count(len(changed), "document name"), some(changed))
        return found

    def knows(self, written: str) -> bool:
        """Tell whether this is a document's name, or a path that ends in one."""
        return self.by_name(written) in self.pages or bool(self._longest_tail(_parts(written)))

    def is_one_name(self, written: str, separators: str) -> bool:
        """Tell whether the separators in a cell are part of a document's name."""
        tail = "/".join(self._longest_tail(_parts(written)))
        return self.by_name(written) in self.pages or any(sign in tail for sign in separators)

    def _shared_folders(self, paths: set[Parts]) -> int:
        """Count how many of the folders that all the paths begin with lead to the corpus."""
        if len(paths) < 2:
            return 0
        levels = zip(*(parts[:-1] for parts in paths), strict=False)
        common = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
        known = [sum(bool(self._only(path[skip:])) for path in paths) for skip in range(common + 1)]
        return known.index(max(known))

    def _longest_tail(self, parts: Parts) -> Parts:
        """Return the longest end of a path that is a document's whole path."""
        tails = (parts[first:] for first in range(len(parts)))
        return next((tail for tail in tails if "/".join(tail) in self._by_path), ())

    def _only(self, tail: Parts) -> str | None:
        """Return the document with this path, unless another one's path ends in it too."""
        exact = self._by_path.get("/".join(tail))
        return exact[0] if exact and self._tails[tail] == 1 else None

    @cached_property
    def _tails(self) -> Counter[Parts]:
        paths = (PurePosixPath(doc_id.lower()).parts for doc_id in self.pages)
        return Counter(parts[first:] for parts in paths for first in range(len(parts)))

    @cached_property
    def _by_path(self) -> dict[str, list[str]]:
        doc_ids = defaultdict(list)
        for doc_id in self.pages:
            doc_ids[doc_id.lower()].append(doc_id)
        return doc_ids

    @cached_property
    def _by_short_name(self) -> dict[str, list[str]]:
        doc_ids = defaultdict(list)
        for doc_id in self.pages:
            path = PurePosixPath(doc_id.lower())
            for name in {path.name, path.stem, doc_id.lower().removesuffix(path.suffix)}:
                doc_ids[name].append(doc_id)
        return doc_ids


def _parts(name: str) -> Parts:
    name = unicodedata.normalize("NFC", unquote(name.strip()))
    return PurePosixPath(name.replace("\\", "/").lower()).parts
