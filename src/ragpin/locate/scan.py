"""Finding many strings in the words of every page, in one pass."""

from collections import defaultdict
from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick

from ragpin.locate.pages import Page
from ragpin.progress import track
from ragpin.text.fold import fold
from ragpin.text.markup import blank_markup

# Shorter strings are everywhere, and say nothing about where a label went.
SHORTEST = 8
MOST_OCCURRENCES = 200
_KEY_CHARS = 40

Occurrences = dict[str, list[tuple[Page, int]]]


def documents_holding(pages: dict[str, Page], quotes: list[str]) -> dict[str, list[str]]:
    """Return, for each quote, the IDs of the documents that hold it."""
    whole = {page.text.strip(): [doc_id] for doc_id, page in pages.items()}
    found = {quote: whole[quote.strip()] for quote in quotes if quote.strip() in whole}
    # A quote may begin or end inside markup, so its middle is what is searched for.
    middles = {quote: _middle(fold(blank_markup(quote))) for quote in quotes if quote not in found}
    places = find_all(pages, middles.values())
    for quote, middle in middles.items():
        likely = dict.fromkeys(page for page, _ in places.get(middle, [])) or pages.values()
        found[quote] = [page.doc_id for page in likely if page.find(quote)]
    return found


def _middle(text: str) -> str:
    return text[max(len(text) // 2 - _KEY_CHARS // 2, 0) :][:_KEY_CHARS]


def find_all(pages: dict[str, Page], needles: Iterable[str]) -> Occurrences:
    """Return the first `MOST_OCCURRENCES` of each folded needle, as offsets in `Page.words`.

    The automaton holds only the needles' beginnings, and each match is then checked in full.
    """
    by_key = defaultdict[str, list[str]](list)
    for needle in dict.fromkeys(needles):
        if len(needle) >= SHORTEST:
            by_key[needle[:_KEY_CHARS]].append(needle)
    found: Occurrences = defaultdict(list)
    if not by_key:
        return found
    automaton, groups = AhoCorasick(list(by_key), store_patterns=False), list(by_key.values())
    for page in track(pages.values(), "Searching documents", len(pages)):
        text = page.words.text
        for key, start, _ in automaton.find_matches_as_indexes(text, overlapping=True):
            for needle in groups[key]:
                if len(found[needle]) < MOST_OCCURRENCES and text.startswith(needle, start):
                    found[needle].append((page, start))
    return found
