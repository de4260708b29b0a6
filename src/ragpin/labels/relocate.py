"""Finding evidence again after its document changed. It never guesses.

Only the same words in the same sentence, at one clearly best place, are taken automatically.
"""

from dataclasses import dataclass
from itertools import islice

from ragpin.labels.candidates import (
    HOME_WEIGHT,
    MARGIN,
    NEIGHBOURS_WEIGHT,
    PERFECT,
    Candidate,
    Sought,
)
from ragpin.labels.lock import Anchor, Landmarks, Rivals, Surroundings
from ragpin.labels.outcomes import MOST_CANDIDATES, Finding
from ragpin.labels.proposals import close_matches, seeds
from ragpin.labels.surroundings import CONTEXT_CHARS, landmarks_of, surroundings_of
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.locate.scan import MOST_OCCURRENCES, SHORTEST, Occurrences, find_all
from ragpin.progress import track
from ragpin.text.fold import Span, fold, occurrences
from ragpin.text.markup import blank_markup, readable

# From this length, a sentence or a quote is unlikely to stand elsewhere by chance.
DISTINCTIVE_CHARS = 24
# By how much a copy must outdo the label's old rivals, when it may be one of them. Over
# HOME_WEIGHT, which a rival gains when its page is merged into the label's.
RIVAL_MARGIN = 2.5
# A sentence this similar competes with an exact copy even if both its sides changed.
TWIN_SIMILARITY = 0.75


@dataclass(eq=False)
class Errand:
    anchor: Anchor
    sought: Sought


def relocate(pages: dict[str, Page], errands: list[Errand]) -> list[Finding]:
    """Most labels are settled in their own document; the corpus is searched only for the rest."""
    findings = {it: _at_home(it) for it in track(errands, "Following labels", len(errands))}
    rest = [it for it in errands if findings[it] is None]
    found = find_all(pages, (needle for it in rest for needle in _needles(it.sought)))
    for errand in track(rest, "Looking for moved labels", len(rest)):
        findings[errand] = _anywhere(errand, found)
    return [finding for finding in findings.values() if finding]


def propose(pages: dict[str, Page], quotes: list[tuple[str, str]]) -> list[list[Place]]:
    """Places that resemble quotes which were never locked, each given with its document."""
    wanted = []
    for doc_id, quote in quotes:
        words = readable(blank_markup(quote))
        old = Surroundings(words, (0, len(fold(words))), "", "", Landmarks())
        wanted.append(Sought(doc_id, quote, old, pages.get(doc_id), is_sentence=False))
    found = find_all(pages, (needle for sought in wanted for needle in _needles(sought)))
    return [_places(sought, close_matches(sought, found, [])) for sought in wanted]


def rivals_of(pages: dict[str, Page], labelled: list[tuple[Sought, int]]) -> list[Rivals | None]:
    """The other copies of sentences, each given with its own offset in its page's words."""
    found = find_all(pages, (sought.sentence for sought, _ in labelled))
    rivals: list[Rivals | None] = []
    for sought, start in track(labelled, "Locking labels", len(labelled)):
        others = [it for it in _occurrences(sought, found) if it != (sought.home, start)]
        copies = list(sought.copies(others))
        count = len(copies)
        at_home, elsewhere = (
            round(max((it.score for it in copies if bool(it.fit.home) == home), default=0), 2)
            for home in (True, False)
        )
        if len(sought.sentence) < SHORTEST or len(found[sought.sentence]) == MOST_OCCURRENCES:
            count, elsewhere = MOST_OCCURRENCES, sum(PERFECT) - HOME_WEIGHT  # too many to judge
        rivals.append(Rivals(count, at_home, elsewhere) if count else None)
    return rivals


def _at_home(errand: Errand) -> Finding | None:
    anchor, sought = errand.anchor, errand.sought
    if (page := sought.home) is None:
        return None
    assert anchor.span
    # The same text at the same offset is the label, however many copies there are.
    if fold(page.text[slice(*anchor.span)]) == fold(sought.quote):  # noqa: SIM102
        if surroundings_of(page, anchor.span) == sought.old:
            return Finding("unchanged", [Place(page.doc_id, *anchor.span)])
    copies = _ranked(list(sought.copies(_occurrences(sought, {}))))
    if not copies or not _clearly_first(copies) or not _outdoes_rivals(anchor, copies[0]):
        return None
    best = copies[0]
    # Where a sign is missing, this may be a copy that was made before the original was edited.
    in_place = best.fit.sides == 2 and best.fit.before and best.fit.after
    if best.fit != PERFECT and (not in_place or _edited_original(sought, copies, {})):
        return None
    return _taken(sought, best)


def _anywhere(errand: Errand, found: Occurrences) -> Finding:
    anchor, sought = errand.anchor, errand.sought
    copies = _ranked(list(sought.copies(_occurrences(sought, found))))
    if not copies:
        return _changed(sought, found)
    rivals = anchor.rivals
    none_deleted = rivals is None or len(copies) > rivals.copies
    if rivals and rivals.elsewhere and any(copy.fit.home for copy in copies):
        # Copies in other documents that fit no better than they always did are not in the race.
        copies = [it for it in copies if it.fit.home or it.score >= rivals.elsewhere + MARGIN]
        none_deleted |= rivals.copies >= MOST_OCCURRENCES and not rivals.at_home
    best = copies[0]
    if (
        rivals
        and rivals.at_home
        and (best.fit.neighbours < NEIGHBOURS_WEIGHT or best.score <= rivals.at_home)
    ):
        none_deleted = False  # the count alone cannot tell the label from a copy of its rival
    if edited := _edited_original(sought, copies, found):
        reason = "the sentence changed, and its old wording stands elsewhere."
        return Finding("edited", _places(sought, [edited, *copies]), reason)
    if not _clearly_first(copies):
        return Finding(
            "ambiguous", _places(sought, copies), "the sentence stands in several places."
        )
    if (none_deleted or _outdoes_rivals(anchor, best)) and _supported(sought, best):
        return _taken(sought, best) or Finding("lost", reason="the quoted link or markup changed.")
    reason = "the labelled passage is gone, and the same sentence stands in another context."
    return Finding("ambiguous", _places(sought, copies), reason)


def _changed(sought: Sought, found: Occurrences) -> Finding:
    if matches := close_matches(sought, found, []):
        return Finding("edited", _places(sought, matches), "the quote or its sentence changed.")
    quoted = sought.sentence[slice(*sought.old.at)]
    if len(quoted) >= DISTINCTIVE_CHARS and (elsewhere := found.get(quoted)):
        places = [
            Place(page.doc_id, *page.words.to_source(at, at + len(quoted)))
            for page, at in sorted(elsewhere, key=lambda it: it[0] is not sought.home)
        ]
        reason = "its sentence is gone, and the quoted words stand in another."
        return Finding("ambiguous", places[:MOST_CANDIDATES], reason)
    return Finding("lost", reason="nothing like the quote is left.")


def _edited_original(
    sought: Sought, copies: list[Candidate], found: Occurrences
) -> Candidate | None:
    """A new variant of the sentence, which may be the label while the best copy is only a copy."""
    best = copies[0]
    for match in close_matches(sought, found, copies):
        if any(it.page is match.page and _overlap(it.sentence, match.sentence) for it in copies):
            continue
        if (
            match.page is best.page
            and match.sentence[0] in best.page.paragraph_of(best.sentence)[:-1]
        ):
            competes = match.fit.sides >= best.fit.sides > 0  # the next row of a table, mostly
        elif match.fit.paragraph and match.fit.heading and match.similarity >= TWIN_SIMILARITY:
            competes = True  # its paragraph twice: either may be the copy
        elif best.fit.home and not match.fit.home:
            competes = match.fit.neighbours > best.fit.neighbours
        else:
            plausible = match.fit.sides or match.similarity >= TWIN_SIMILARITY
            same_paragraph = bool(match.fit.paragraph and match.fit.neighbours)
            competes = bool(plausible) and (same_paragraph or not best.fit.beats(match.fit))
        if competes:
            return match
    return None


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _supported(sought: Sought, copy: Candidate) -> bool:
    """Something beside its words must say that this is the labelled sentence."""
    heading, paragraph = sought.old.landmarks.heading, sought.old.landmarks.paragraph
    fit, distinctive = copy.fit, len(sought.sentence) >= DISTINCTIVE_CHARS
    beside = (fit.prefix_fits and sought.prefix) or (fit.suffix_fits and sought.suffix)
    if fit.home:
        alone = fit.sides < 2 and not (fit.paragraph and paragraph)
        if alone and not fit.heading and _changed_section(sought, copy):
            return False
        return bool(beside or fit.heading or (fit.paragraph and paragraph))
    if sought.home and _copied_from(sought.home, copy):
        return False
    signs = bool(beside) + bool(fit.paragraph and paragraph) + bool(fit.heading and heading)
    signs += bool(fit.before and sought.prefix) + bool(fit.after and sought.suffix)
    return signs >= (1 if distinctive else 2) or fit.sides == 2


def _changed_section(sought: Sought, copy: Candidate) -> bool:
    """Its old heading still stands, and the one above it now is not new: "Pro" became "Free"."""
    page = copy.page
    headings = {mark: at for at, mark in page.headings}
    now = headings.get(landmarks_of(page, *copy.sentence).heading)
    known = now is not None and page.paragraph_hashes((now, now + 1)) in sought.known
    return known and sought.old.landmarks.heading in headings


def _copied_from(home: Page, copy: Candidate) -> bool:
    """The text around it still stands at home, so this is an archive and not its new place."""
    text, (start, end) = copy.page.words.text, copy.sentence
    paragraph = copy.page.paragraph_of(copy.sentence)
    size = CONTEXT_CHARS
    before = [text[max(at - size, 0) : at] for at in (start, paragraph[0])]
    after = [text[at : at + size] for at in (end, paragraph[-1])]
    return any(len(side) == size and side in home.words.text for side in before + after)


def _taken(sought: Sought, copy: Candidate) -> Finding | None:
    if (place := sought.place(copy)) is None:
        return None
    if landmarks_of(copy.page, *copy.sentence).lead != sought.old.landmarks.lead:
        return Finding("edited", [place], "its table's header or its list's introduction changed.")
    stayed = copy.fit.home and copy.fit.neighbours
    return Finding("unchanged" if stayed else "moved", [place])


def _outdoes_rivals(anchor: Anchor, copy: Candidate) -> bool:
    if (rivals := anchor.rivals) is None or (copy.fit == PERFECT and copy.score > rivals.at_home):
        return True
    in_place = copy.fit.home and copy.fit.sides and copy.fit.neighbours >= NEIGHBOURS_WEIGHT
    if rivals.at_home and not (in_place and copy.fit.before and copy.fit.after):
        return False
    return copy.score >= max(rivals.at_home, 0 if in_place else rivals.elsewhere) + RIVAL_MARGIN


def _clearly_first(copies: list[Candidate]) -> bool:
    return all(copies[0].fit.beats(other.fit) for other in copies[1:])


def _ranked(copies: list[Candidate]) -> list[Candidate]:
    return sorted(copies, key=lambda copy: -copy.score)


def _needles(sought: Sought) -> list[str]:
    return [sought.sentence, sought.sentence[slice(*sought.old.at)], *seeds(sought)]


def _occurrences(sought: Sought, found: Occurrences) -> list[tuple[Page, int]]:
    elsewhere = [it for it in found.get(sought.sentence, []) if it[0] is not sought.home]
    if (home := sought.home) is None:
        return elsewhere
    starts = occurrences(home.words.text, sought.sentence)
    if not sought.sentence:  # the quote is all markup
        starts = (home.to_words(span)[0] for span in home.literal.find(sought.quote))
    return [(home, start) for start in islice(starts, 10 * MOST_OCCURRENCES)] + elsewhere


def _places(sought: Sought, candidates: list[Candidate]) -> list[Place]:
    places = (sought.place(candidate) for candidate in candidates[:MOST_CANDIDATES])
    return list(dict.fromkeys(place for place in places if place))
