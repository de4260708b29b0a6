"""Close matches for a sentence that no longer stands as it did. A person decides on them."""

from collections.abc import Iterator
from itertools import accumulate, islice

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, LCSseq

from ragpin.labels.candidates import Candidate, Sought
from ragpin.locate.pages import Page
from ragpin.locate.scan import Occurrences
from ragpin.text.diff import WORD
from ragpin.text.fold import Span, fold, occurrences
from ragpin.text.sentences import sentences

# The share of words that a proposal has in common with the old sentence, by how many of its
# two sides still fit.
SIMILARITY_FLOORS = (0.6, 0.45, 0.25)
# The floor for a sentence elsewhere, once the old one was plainly cut out.
REPLACEMENT_FLOOR = 0.8
# How much one sign of context counts beside the similarity when proposals are ranked.
CONTEXT_WEIGHT = 0.1

SEED_CHARS = 24
MOST_SEEDS = 6
MOST_REGIONS = 6
# A longer page is searched only around its seeds.
LONGEST_WHOLE_PAGE = 100_000
_ROUGH_RATIO = 50
_ALIGNED_CHARS = 400

Word = tuple[str, int, int]


def seeds(sought: Sought) -> list[str]:
    """Pieces that an edit is unlikely to have all touched."""
    text = sought.sentence
    step = max(SEED_CHARS, len(text) // MOST_SEEDS)
    starts = {*range(0, len(text) - SEED_CHARS, step), max(len(text) - SEED_CHARS, 0)}
    return [*(text[at : at + SEED_CHARS] for at in sorted(starts)), sought.prefix, sought.suffix]


def close_matches(sought: Sought, found: Occurrences, copies: list[Candidate]) -> list[Candidate]:
    """Best first. Exact copies are passed over, since they would hide the edited original."""
    seam = _seam(sought)
    matches: dict[tuple[str, Span], Candidate] = {}
    for page, rough in dict.fromkeys(_rough_places(sought, found, copies)):
        if (match := _refine(sought, page, rough)) is None:
            continue
        cut_out = seam is not None and (match.fit.prefix, match.fit.suffix) != (1, 1)
        floor = REPLACEMENT_FLOOR if cut_out else SIMILARITY_FLOORS[match.fit.sides]
        # The rows beside a deleted table row look like it, and are other facts.
        sibling = cut_out and page is sought.home and seam in page.paragraph_of(match.sentence)
        if match.similarity >= floor and not sibling and not _stood_before(sought, match):
            matches[page.doc_id, match.sentence] = match

    def merit(match: Candidate) -> float:
        same_name = match.page.doc_id.rpartition("/")[2] == sought.doc_id.rpartition("/")[2]
        return match.similarity + CONTEXT_WEIGHT * (match.score + same_name)

    return sorted(matches.values(), key=merit, reverse=True)


def _stood_before(sought: Sought, match: Candidate) -> bool:
    return match.page.paragraph_hashes(match.sentence) in sought.known


def _seam(sought: Sought) -> int | None:
    """Where what stood before and after the sentence now meets."""
    if sought.home and sought.prefix + sought.suffix:
        text = sought.home.words.text
        if not sought.suffix:
            return len(text) if text.endswith(sought.prefix) else None
        at = text.find(sought.prefix + sought.suffix)
        if at == 0 or (at > 0 and sought.prefix):
            return at + len(sought.prefix)
    return None


def _rough_places(
    sought: Sought, found: Occurrences, copies: list[Candidate]
) -> Iterator[tuple[Page, Span]]:
    reach = len(sought.sentence) * 2 + 200
    hits = sorted((found.get(seed, []) for seed in seeds(sought)), key=len)  # rare seeds first
    regions: list[tuple[Page, int, int]] = []
    if sought.home and len(sought.home.words.text) <= LONGEST_WHOLE_PAGE:
        regions.append((sought.home, 0, LONGEST_WHOLE_PAGE))
    for page, at in sorted(
        (hit for part in hits for hit in part), key=lambda it: it[0] is not sought.home
    ):
        covered = any(page is seen and first <= at < last for seen, first, last in regions)
        if not covered and len(regions) < MOST_REGIONS:
            regions.append((page, max(at - reach, 0), at + reach))
    if home := sought.home:  # where it stood, if either neighbour still does
        size, text = len(sought.sentence), home.words.text
        for side, shift in ((sought.prefix, len(sought.prefix)), (sought.suffix, -size)):
            for at in islice(occurrences(text, side), MOST_REGIONS):
                if (start := max(at + shift, 0)) < (end := min(at + shift + size, len(text))):
                    yield home, (start, end)
    body = sought.sentence[:_ALIGNED_CHARS]
    # With its context, a sentence is told from its look-alikes; without, it is found if it moved.
    framed = sought.prefix + body + sought.suffix * (body == sought.sentence)
    for page, first, last in regions:
        text = page.words.text[first:last]
        for copy in copies:
            if copy.page is page:
                text = _hide(text, copy.sentence[0] - first, copy.sentence[1] - first)
        for needle, lead in ((framed, len(sought.prefix)), (body, 0), (body, 0)):
            aligned = fuzz.partial_ratio_alignment(needle, text, score_cutoff=_ROUGH_RATIO)
            if aligned and text:
                start = aligned.dest_start - aligned.src_start + lead
                if aligned.dest_start == 0:  # the page may begin inside the needle
                    start = min(start, aligned.dest_end - aligned.src_end + lead)
                span = max(start, 0), min(start + len(sought.sentence), len(text))
                if span[0] < span[1]:
                    yield page, (first + span[0], first + span[1])
                    text = _hide(text, *span) if needle is body else text  # for the runner-up


def _hide(text: str, start: int, end: int) -> str:
    start, end = (min(max(at, 0), len(text)) for at in (start, end))
    return text[:start] + " " * (end - start) + text[end:]


def _refine(sought: Sought, page: Page, rough: Span) -> Candidate | None:
    """The run of sentences around a rough place that is most like the old one."""
    around = page.sentence_around(page.words.to_source(*rough))
    parts = [
        words for at in sentences(page.text, *around) if (words := _words(page.words.source, *at))
    ]
    old = _words(sought.old.sentence, 0, len(sought.old.sentence))
    runs = [
        [word for part in parts[first : last + 1] for word in part]
        for first in range(min(len(parts), 3))
        for last in range(max(len(parts) - 3, first), len(parts))
    ]
    if not (old and runs):
        return None
    new = max(runs, key=lambda run: Indel.normalized_similarity(_keys(old), _keys(run)))
    similarity = Indel.normalized_similarity(_keys(old), _keys(new))
    if len(old) >= 5 or not sought.is_sentence:  # a sentence that grew still holds the old one
        similarity = max(similarity, 0.8 * LCSseq.similarity(_keys(old), _keys(new)) / len(old))
    sentence = page.to_words((new[0][1], new[-1][2]))
    return Candidate(
        page, sentence, sought.fit(page, *sentence), _quote(sought, old, new), similarity
    )


def _quote(sought: Sought, old: list[Word], new: list[Word]) -> Span:
    """The new words that take the place of the quoted ones, with changes at its edges included."""
    ends = list(accumulate(len(fold(sought.old.sentence[start:end])) for _, start, end in old))
    first = sum(end <= sought.old.at[0] for end in ends)
    last = sum(end < sought.old.at[1] for end in ends)
    same = {
        block.a + step: block.b + step
        for block in Indel.opcodes(_keys(old), _keys(new)).as_matching_blocks()
        for step in range(block.size)
    }
    opens = max((same[at] + 1 for at in same if at < first), default=0)
    closes = min((same[at] - 1 for at in same if at > last), default=len(new) - 1)
    if not sought.is_sentence:  # as many words as the quote has on each side of what matches
        lead, tail = min(same, default=0), max(same, default=0)
        opens = max(same.get(lead, 0) - lead, 0)
        closes = min(same.get(tail, 0) + last - tail, len(new) - 1)
    elif (first, last) != (0, len(old) - 1):
        opens, closes = same.get(first, opens), same.get(last, closes)
    if opens > closes:  # the quoted words are gone, and the rest of the sentence is the proposal
        opens, closes = 0, len(new) - 1
    return new[opens][1], new[closes][2]


def _words(text: str, start: int, end: int) -> list[Word]:
    return [(fold(word[0]).lower(), *word.span()) for word in WORD.finditer(text, start, end)]


def _keys(words: list[Word]) -> list[str]:
    return [word[0] for word in words]
