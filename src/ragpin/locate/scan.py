"""Finding many strings in the words of every page, in one pass."""

from collections import defaultdict
from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick

from ragpin.locate.pages import Page
from ragpin.progress import track

# Shorter strings are everywhere, and say nothing about where a label went.
SHORTEST = 8
MOST_OCCURRENCES = 200
_KEY_CHARS = 40

Occurrences = dict[str, list[tuple[Page, int]]]


def find_all(pages: dict[str, Page], needles: Iterable[str]) -> Occurrences:
    """The first `MOST_OCCURRENCES` of each needle. The automaton holds only their beginnings."""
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
