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
from ragpin.locate.scan import find_all
from ragpin.progress import log
from ragpin.text.fold import fold
from ragpin.text.markup import blank_markup
from ragpin.text.wording import count, some

Parts = tuple[str, ...]

_ROOTED = re.compile(r"(?:\.{0,2}|~|[A-Za-z]:|file:)[/\\]")


class Finder:
    def __init__(self, pages: dict[str, Page]) -> None:
        self.pages = pages

    def by_name(self, written: str) -> str:
        """The one document that this names in another case, or without its folder or suffix."""
        name = unicodedata.normalize("NFC", written.strip())
        if name in self.pages or (name := unquote(name)) in self.pages:
            return name
        exact, loose = (found.get("/".join(_parts(name)), []) for found in self._spellings)
        return meant[0] if len(meant := exact or loose) == 1 else written.strip()

    def by_names(self, written: Iterable[str]) -> dict[str, str]:
        """The documents for all the names in a file, which may include the path to the corpus."""
        found = {name: self.by_name(name) for name in written}
        paths = {name: _parts(name) for name, doc_id in found.items() if doc_id not in self.pages}
        shared = self._shared_folders(set(paths.values())) if len(paths) == len(found) else 0
        basenames = Counter(parts[-1:] for parts in set(map(_parts, found))) if paths else Counter()
        for name, parts in paths.items():
            if shared:
                found[name] = self._only(parts[shared:]) or found[name]
            elif _ROOTED.match(name.strip()) and basenames[parts[-1:]] == 1:
                found[name] = self._only(self._longest_tail(parts)) or found[name]
        if changed := [f"{name} as {it}" for name, it in found.items() if it != name.strip()]:
            log.info("Read %s: %s", count(len(changed), "document name"), some(changed))
        return found

    def knows(self, written: str) -> bool:
        """Whether this is a document's name, or a path that ends in one."""
        return self.by_name(written) in self.pages or bool(self._longest_tail(_parts(written)))

    def is_one_name(self, written: str, separators: str) -> bool:
        """Whether the separators in it are part of a document's name."""
        tail = "/".join(self._longest_tail(_parts(written)))
        return self.by_name(written) in self.pages or any(it in tail for it in separators)

    def _shared_folders(self, paths: set[Parts]) -> int:
        """How many of the folders that all the paths begin with lead to the corpus."""
        if len(paths) < 2:
            return 0
        levels = zip(*(parts[:-1] for parts in paths), strict=False)
        common = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
        return max(range(common + 1), key=lambda n: sum(bool(self._only(it[n:])) for it in paths))

    def _longest_tail(self, parts: Parts) -> Parts:
        tails = (parts[first:] for first in range(len(parts)))
        return next((tail for tail in tails if "/".join(tail) in self._spellings[0]), ())

    def _only(self, tail: Parts) -> str | None:
        """The document with this path, unless another one's path ends in it too."""
        exact = self._spellings[0].get("/".join(tail))
        return exact[0] if exact and self._tails[tail] == 1 else None

    @cached_property
    def _tails(self) -> Counter[Parts]:
        paths = (PurePosixPath(doc_id.lower()).parts for doc_id in self.pages)
        return Counter(parts[first:] for parts in paths for first in range(len(parts)))

    def by_text(self, quotes: list[str]) -> dict[str, list[str]]:
        """For each quote, the documents that have it."""
        whole = {page.text.strip(): [doc_id] for doc_id, page in self.pages.items()}
        found = {quote: whole[quote.strip()] for quote in quotes if quote.strip() in whole}
        # A quote may begin or end inside markup, so its middle is what is searched for.
        rest = {quote: _middle(fold(blank_markup(quote))) for quote in quotes if quote not in found}
        hits = find_all(self.pages, rest.values())
        for quote, needle in rest.items():
            pages = dict.fromkeys(page for page, _ in hits.get(needle, [])) or self.pages.values()
            found[quote] = [page.doc_id for page in pages if page.find(quote)]
        return found

    @cached_property
    def _spellings(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        exact, loose = defaultdict(list), defaultdict(list)
        for doc_id in self.pages:
            path = PurePosixPath(doc_id.lower())
            exact[doc_id.lower()].append(doc_id)
            for name in {path.name, path.stem, doc_id.lower().removesuffix(path.suffix)}:
                loose[name].append(doc_id)
        return exact, loose


def _parts(name: str) -> Parts:
    name = unicodedata.normalize("NFC", unquote(name.strip()))
    return PurePosixPath(name.replace("\\", "/").lower()).parts


def _middle(text: str) -> str:
    return text[max(len(text) // 2 - 20, 0) :][:40]
