"""Which document an imported label means."""

import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from ragpin.labels.pages import Page
from ragpin.labels.scan import find_all
from ragpin.text.fold import fold
from ragpin.text.markup import blank_markup


class Finder:
    def __init__(self, pages: dict[str, Page]) -> None:
        self.pages = pages

    def by_name(self, written: str) -> str:
        """The one document that this names in another case, as a longer path, or without suffix."""
        name = unicodedata.normalize("NFC", written.strip())
        if name in self.pages or (name := unquote(name)) in self.pages:
            return name
        parts = PurePosixPath(name.replace("\\", "/").lower()).parts
        for first in range(len(parts)):
            exact, loose = (found.get("/".join(parts[first:]), []) for found in self._spellings)
            if len(meant := exact or (loose if first == 0 else [])) == 1:
                return meant[0]
        return written.strip()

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


def _middle(text: str) -> str:
    return text[max(len(text) // 2 - 20, 0) :][:40]
