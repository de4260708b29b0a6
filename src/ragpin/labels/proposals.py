"""Close matches for a sentence that no longer stands as it did. A person decides on them.

The search seeds and extends. Short pieces of the sentence (`seeds`) show which regions of the
corpus are worth a look. Fuzzy alignment finds rough places in them (`_rough_places`), and each is
fitted to whole sentences and compared word by word (`_refine`). `close_matches` ranks those that
are similar enough.
"""

from collections.abc import Iterator
from itertools import accumulate, chain, islice

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, LCSseq

from ragpin.labels.candidates import Candidate, Selector
from ragpin.locate.pages import Page
from ragpin.locate.scan import Occurrences
from ragpin.text.diff import WORD
from ragpin.text.fold import Span, fold, occurrences
from ragpin.text.sentences import sentences

SIMILARITY_FLOORS = (0.6, 0.45, 0.25)
"""A match needs this similarity when none, one or both of its sides fit. Between the same two
sides even a rewrite is worth showing, while in a strange context most words must agree."""
REPLACEMENT_FLOOR = 0.8
"""If the old sentence was plainly cut out, a look-alike elsewhere needs this similarity."""
CONTEXT_WEIGHT = 0.1
"""In the ranking of matches, one sign of context is worth this much similarity."""

SEED_CHARS = 24
MOST_SEEDS = 6
MOST_REGIONS = 6
"""Alignment is slow, so only this many regions are tried: at home, then around the rarest seeds."""
LONGEST_WHOLE_PAGE = 100_000
"""A longer home page is searched only around its seeds."""
_ROUGH_RATIO = 50
"""An alignment that agrees by less than this percentage is chance."""
_ALIGNED_CHARS = 400
"""A longer sentence is aligned by its beginning alone."""

Word = tuple[str, int, int]
"""A word is its folded text, its start and its end."""


def seeds(selector: Selector) -> list[str]:
    """Return pieces of the sentence, and its two sides. An edit is unlikely to touch them all."""
    text = selector.sentence
    step = max(SEED_CHARS, len(text) // MOST_SEEDS)
    starts = {*range(0, len(text) - SEED_CHARS, step), max(len(text) - SEED_CHARS, 0)}
    pieces = [text[start : start + SEED_CHARS] for start in sorted(starts)]
    return [*pieces, selector.prefix, selector.suffix]


def close_matches(
    selector: Selector, found: Occurrences, copies: list[Candidate]
) -> list[Candidate]:
    """Return close matches, the best first. Exact `copies` are hidden, or they would always win."""
    deletion = _deletion_point(selector)
    matches: dict[tuple[str, Span], Candidate] = {}
    for page, rough in dict.fromkeys(_rough_places(selector, found, copies)):
        if (match := _refine(selector, page, rough)) is None:
            continue
        cut_out = deletion is not None and (match.fit.prefix, match.fit.suffix) != (1, 1)
        floor = REPLACEMENT_FLOOR if cut_out else SIMILARITY_FLOORS[match.fit.sides]
        # The rows beside a deleted table row look like it, and are other facts.
        sibling = cut_out and match.fit.home and deletion in page.paragraph_of(match.sentence)
        if match.similarity >= floor and not sibling and not _stood_before(selector, match):
            matches[page.doc_id, match.sentence] = match

    def merit(match: Candidate) -> float:
        same_name = match.page.doc_id.rpartition("/")[2] == selector.doc_id.rpartition("/")[2]
        return match.similarity + CONTEXT_WEIGHT * (match.score + same_name)

    return sorted(matches.values(), key=merit, reverse=True)


def _stood_before(selector: Selector, match: Candidate) -> bool:
    """Tell whether its paragraph stood when the label was locked, and so is not its edited form."""
    return match.page.paragraph_hashes(match.sentence) in selector.known


def _deletion_point(selector: Selector) -> int | None:
    """Return where the old prefix now meets the old suffix, if the sentence was plainly cut out."""
    if selector.home and selector.prefix + selector.suffix:
        text = selector.home.words.text
        if not selector.suffix:
            return len(text) if text.endswith(selector.prefix) else None
        start = text.find(selector.prefix + selector.suffix)
        if start == 0 or (start > 0 and selector.prefix):
            return start + len(selector.prefix)
    return None


def _rough_places(
    selector: Selector, found: Occurrences, copies: list[Candidate]
) -> Iterator[tuple[Page, Span]]:
    """Yield spans of `words` that may hold the edited sentence."""
    reach = len(selector.sentence) * 2 + 200
    by_seed = sorted((found.get(seed, []) for seed in seeds(selector)), key=len)  # rare ones first
    hits = sorted(chain(*by_seed), key=lambda hit: hit[0] is not selector.home)
    regions: list[tuple[Page, int, int]] = []
    if selector.home and len(selector.home.words.text) <= LONGEST_WHOLE_PAGE:
        regions.append((selector.home, 0, LONGEST_WHOLE_PAGE))
    for page, offset in hits:
        covered = any(page is seen and first <= offset < last for seen, first, last in regions)
        if not covered and len(regions) < MOST_REGIONS:
            regions.append((page, max(offset - reach, 0), offset + reach))
    if home := selector.home:  # where it stood, if either neighbour still does
        size, text = len(selector.sentence), home.words.text
        for side, shift in ((selector.prefix, len(selector.prefix)), (selector.suffix, -size)):
            for offset in islice(occurrences(text, side), MOST_REGIONS):
                start, end = max(offset + shift, 0), min(offset + shift + size, len(text))
                if start < end:
                    yield home, (start, end)
    body = selector.sentence[:_ALIGNED_CHARS]
    # With its context, a sentence is told from its look-alikes; without, it is found if it moved.
    framed = selector.prefix + body + (selector.suffix if body == selector.sentence else "")
    for page, first, last in regions:
        text = page.words.text[first:last]
        for copy in copies:
            if copy.page is page:
                text = _hide(text, copy.sentence[0] - first, copy.sentence[1] - first)
        for needle, lead in ((framed, len(selector.prefix)), (body, 0), (body, 0)):
            aligned = fuzz.partial_ratio_alignment(needle, text, score_cutoff=_ROUGH_RATIO)
            if aligned and text:
                start = aligned.dest_start - aligned.src_start + lead
                if aligned.dest_start == 0:  # the page may begin inside the needle
                    start = min(start, aligned.dest_end - aligned.src_end + lead)
                span = max(start, 0), min(start + len(selector.sentence), len(text))
                if span[0] < span[1]:
                    yield page, (first + span[0], first + span[1])
                    text = _hide(text, *span) if needle is body else text  # for the runner-up


def _hide(text: str, start: int, end: int) -> str:
    start, end = (min(max(offset, 0), len(text)) for offset in (start, end))
    return text[:start] + " " * (end - start) + text[end:]


def _refine(selector: Selector, page: Page, rough: Span) -> Candidate | None:
    """Return the run of sentences around a rough place that is most like the old one.

    Up to two sentences are trimmed from each end. A sentence that grew still holds the old words in
    order, which counts as a similarity of up to 0.8. Under five words, that may be chance.
    """
    around = page.sentence_around(page.words.to_source(*rough))
    spans = sentences(page.text, *around)
    parts = [words for span in spans if (words := _words(page.words.source, *span))]
    old = _words(selector.old.sentence, 0, len(selector.old.sentence))
    runs = [
        [word for part in parts[first : last + 1] for word in part]
        for first in range(min(len(parts), 3))
        for last in range(max(len(parts) - 3, first), len(parts))
    ]
    if not (old and runs):
        return None
    new = max(runs, key=lambda run: Indel.normalized_similarity(_keys(old), _keys(run)))
    similarity = Indel.normalized_similarity(_keys(old), _keys(new))
    if len(old) >= 5 or selector.anchor is None:
        similarity = max(similarity, 0.8 * LCSseq.similarity(_keys(old), _keys(new)) / len(old))
    sentence = page.to_words((new[0][1], new[-1][2]))
    quote = _quote(selector, old, new)
    return Candidate(page, sentence, selector.fit(page, *sentence), quote, similarity)


def _quote(selector: Selector, old: list[Word], new: list[Word]) -> Span:
    """Return the span of the words that replace the quoted ones, with changes at its edges."""
    ends = list(accumulate(len(fold(selector.old.sentence[start:end])) for _, start, end in old))
    first = sum(end <= selector.old.at[0] for end in ends)
    last = sum(end < selector.old.at[1] for end in ends)
    same = {
        block.a + step: block.b + step
        for block in Indel.opcodes(_keys(old), _keys(new)).as_matching_blocks()
        for step in range(block.size)
    }
    opens = max((same[word] + 1 for word in same if word < first), default=0)
    closes = min((same[word] - 1 for word in same if word > last), default=len(new) - 1)
    if selector.anchor is None:  # as many words as the quote has on each side of what matches
        lead, tail = min(same, default=0), max(same, default=0)
        opens = max(same.get(lead, 0) - lead, 0)
        closes = min(same.get(tail, 0) + last - tail, len(new) - 1)
    elif (first, last) != (0, len(old) - 1):
        opens, closes = same.get(first, opens), same.get(last, closes)
    if opens > closes:  # the quoted words are gone, and the rest of the sentence is the proposal
        opens, closes = 0, len(new) - 1
    return new[opens][1], new[closes][2]


def _words(text: str, start: int, end: int) -> list[Word]:
    found = WORD.finditer(text, start, end)
    return [(fold(word[0]).lower(), word.start(), word.end()) for word in found]


def _keys(words: list[Word]) -> list[str]:
    return [word[0] for word in words]
