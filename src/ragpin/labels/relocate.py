"""Finding a quote again after its document changed.

The search is for the whole sentence around the quote, since "kept for 90 days" means something else
after a new "not". A *copy* is any place that has that sentence word for word, the labelled one
included. *Home* is the label's own document. *Rivals* are the other copies that stood when the
label was locked.

Most labels are settled at home (`_at_home`), and the corpus is searched only for the rest
(`_anywhere`). There, the best copy is taken without a person only if all of this holds:

1. No close match may be the labelled sentence after an edit (`_edited_original`).
2. It fits clearly better than every other copy (`_clearly_first`).
3. It is not just a rival that is left after the labelled sentence was deleted: no copy has gone
   (`_original_survives`), or it fits far better than the rivals did (`_outdoes_rivals`).
4. Some of its context is the old one (`_supported`).
5. The table header or list introduction that it depends on is the same (`_taken`).

With no copy at all, a person gets close matches, or the label is lost (`_changed`).
"""

from itertools import islice

from ragpin.labels.candidates import (
    HOME_WEIGHT,
    MARGIN,
    NEIGHBOURS_WEIGHT,
    PERFECT,
    Candidate,
    Selector,
)
from ragpin.labels.lock import Landmarks, Rivals, Surroundings
from ragpin.labels.outcomes import MOST_CANDIDATES, Finding
from ragpin.labels.proposals import close_matches, seeds
from ragpin.labels.surroundings import CONTEXT_CHARS, landmarks_of, surroundings_of
from ragpin.locate.pages import Page
from ragpin.locate.place import Place
from ragpin.locate.scan import MOST_OCCURRENCES, SHORTEST, Occurrences, find_all
from ragpin.progress import track
from ragpin.text.fold import fold, occurrences
from ragpin.text.markup import blank_markup, readable

DISTINCTIVE_CHARS = 24
"""From this length, a text is unlikely to stand elsewhere by chance, as "See below." does."""
RIVAL_MARGIN = 2.5
"""A copy that may be a rival must beat the rivals' old score by this much. That is more than
HOME_WEIGHT, which a rival gains just by its document being merged into the label's."""
TWIN_SIMILARITY = 0.75
"""A sentence this similar may be the edited original even if both its sides have changed."""


def relocate(pages: dict[str, Page], selectors: list[Selector]) -> list[Finding]:
    """Return a finding for each locked quote. One pass over the corpus serves them all."""
    tracked = track(selectors, "Following labels", len(selectors))
    findings = {selector: _at_home(selector) for selector in tracked}
    rest = [selector for selector in selectors if findings[selector] is None]
    found = find_all(pages, (needle for selector in rest for needle in _needles(selector)))
    for selector in track(rest, "Looking for moved labels", len(rest)):
        findings[selector] = _anywhere(selector, found)
    return [finding for finding in findings.values() if finding]


def propose(pages: dict[str, Page], quotes: list[tuple[str, str]]) -> list[list[Place]]:
    """Return places that resemble quotes which were never locked, each given after its document."""
    wanted = []
    for doc_id, quote in quotes:
        words = readable(blank_markup(quote))
        old = Surroundings(words, (0, len(fold(words))), "", "", Landmarks())
        wanted.append(Selector(doc_id, quote, old, pages.get(doc_id)))
    found = find_all(pages, (needle for selector in wanted for needle in _needles(selector)))
    return [_places(selector, close_matches(selector, found, [])) for selector in wanted]


def rivals_of(pages: dict[str, Page], labelled: list[tuple[Selector, int]]) -> list[Rivals | None]:
    """Count and score the other copies of sentences, each given with its offset in `words`."""
    found = find_all(pages, (selector.sentence for selector, _ in labelled))
    rivals: list[Rivals | None] = []
    for selector, start in track(labelled, "Locking labels", len(labelled)):
        others = [hit for hit in _occurrences(selector, found) if hit != (selector.home, start)]
        copies = list(selector.copies(others))
        count = len(copies)
        at_home = round(max((copy.score for copy in copies if copy.fit.home), default=0), 2)
        elsewhere = round(max((copy.score for copy in copies if not copy.fit.home), default=0), 2)
        if len(selector.sentence) < SHORTEST or len(found[selector.sentence]) == MOST_OCCURRENCES:
            count, elsewhere = MOST_OCCURRENCES, sum(PERFECT) - HOME_WEIGHT  # too many to judge
        rivals.append(Rivals(count, at_home, elsewhere) if count else None)
    return rivals


def _at_home(selector: Selector) -> Finding | None:
    """Settle a label that plainly stayed in its place, or return None for a wider search.

    The same text and context at the same offset is the label, however many copies there are. A
    best copy that lacks a sign of its context may have been made before the original was edited,
    so it must have both sides and a neighbour on each, and no close match may compete.
    """
    if (page := selector.home) is None:
        return None
    assert selector.anchor
    if span := selector.anchor.span:
        same_quote = fold(page.text[slice(*span)]) == fold(selector.quote)
        if same_quote and surroundings_of(page, span) == selector.old:
            return Finding("unchanged", [Place(page.doc_id, *span)])
    copies = _ranked_copies(selector, {})
    if not copies or not _clearly_first(copies) or not _outdoes_rivals(selector.rivals, copies[0]):
        return None
    best = copies[0]
    enclosed = best.fit.sides == 2 and best.fit.before and best.fit.after
    if best.fit == PERFECT or (enclosed and not _edited_original(selector, copies, {})):
        return _taken(selector, best)
    return None


def _anywhere(selector: Selector, found: Occurrences) -> Finding:
    """Weigh the copies in the whole corpus, by the conditions at the top of this file."""
    if not (every_copy := _ranked_copies(selector, found)):
        return _changed(selector, found)
    copies = _contenders(selector.rivals, every_copy)
    best = copies[0]
    if edited := _edited_original(selector, copies, found):
        reason = "the sentence changed, and its old wording stands elsewhere."
        return Finding("edited", _places(selector, [edited, *copies]), reason)
    if not _clearly_first(copies):
        reason = "the sentence stands in several places."
        return Finding("ambiguous", _places(selector, copies), reason)
    rivals = selector.rivals
    is_no_rival = _original_survives(rivals, every_copy, best) or _outdoes_rivals(rivals, best)
    if not (is_no_rival and _supported(selector, best)):
        reason = "the labelled passage is gone, and the same sentence stands in another context."
        return Finding("ambiguous", _places(selector, copies), reason)
    return _taken(selector, best) or Finding("lost", reason="the quoted link or markup changed.")


def _contenders(rivals: Rivals | None, copies: list[Candidate]) -> list[Candidate]:
    """While a copy stands at home, leave out those elsewhere that fit no better than before."""
    if not (rivals and rivals.elsewhere and any(copy.fit.home for copy in copies)):
        return copies
    return [copy for copy in copies if copy.fit.home or copy.score >= rivals.elsewhere + MARGIN]


def _original_survives(rivals: Rivals | None, copies: list[Candidate], best: Candidate) -> bool:
    """Tell whether the number of copies shows that the labelled one was not deleted."""
    if rivals is None:
        return True
    has_more_than_rivals = len(copies) > rivals.copies
    if rivals.at_home:  # that rival may have been copied, so the number is not enough
        fits_better = best.fit.neighbours >= NEIGHBOURS_WEIGHT and best.score > rivals.at_home
        return has_more_than_rivals and fits_better
    were_too_many_to_count = rivals.copies >= MOST_OCCURRENCES
    stands_at_home = any(copy.fit.home for copy in copies)
    return has_more_than_rivals or (were_too_many_to_count and stands_at_home)


def _changed(selector: Selector, found: Occurrences) -> Finding:
    """Say what is left of a sentence with no copy: close matches, the bare quote, or nothing."""
    if matches := close_matches(selector, found, []):
        return Finding("edited", _places(selector, matches), "the quote or its sentence changed.")
    quoted = selector.sentence[slice(*selector.old.at)]
    if len(quoted) >= DISTINCTIVE_CHARS and (elsewhere := found.get(quoted)):
        places = [
            Place(page.doc_id, *page.words.to_source(start, start + len(quoted)))
            for page, start in sorted(elsewhere, key=lambda hit: hit[0] is not selector.home)
        ]
        reason = "its sentence is gone, and the quoted words stand in another."
        return Finding("ambiguous", places[:MOST_CANDIDATES], reason)
    return Finding("lost", reason="nothing like the quote is left.")


def _edited_original(
    selector: Selector, copies: list[Candidate], found: Occurrences
) -> Candidate | None:
    """Return a close match that may be the labelled sentence, while the best copy is a bystander.

    A page is copied to an archive, and then "90 days" becomes "30 days" in the original. The only
    exact copy is now the archive's, and following it would hide the edit.
    """
    for match in close_matches(selector, found, copies):
        is_a_copy = any(_overlap(copy, match) for copy in copies)
        if not is_a_copy and _competes(match, copies[0]):
            return match
    return None


def _competes(match: Candidate, best: Candidate) -> bool:
    """Tell whether a close match has as good a claim to the old place as the best exact copy."""
    in_one_paragraph = match.sentence[0] in best.page.paragraph_of(best.sentence)[:-1]
    if match.page is best.page and in_one_paragraph:  # mostly the next row of a table
        return best.fit.sides > 0 and match.fit.sides >= best.fit.sides
    is_twin = match.similarity >= TWIN_SIMILARITY
    if is_twin and match.fit.paragraph and match.fit.heading:
        return True  # the paragraph stands twice, and either may be the original
    if best.fit.home and not match.fit.home:
        return match.fit.neighbours > best.fit.neighbours
    is_plausible = is_twin or match.fit.sides > 0
    in_old_paragraph = bool(match.fit.paragraph and match.fit.neighbours)
    return is_plausible and (in_old_paragraph or not best.fit.beats(match.fit))


def _overlap(one: Candidate, other: Candidate) -> bool:
    (start, end), (other_start, other_end) = one.sentence, other.sentence
    return one.page is other.page and start < other_end and other_start < end


def _supported(selector: Selector, copy: Candidate) -> bool:
    """Tell whether something beside its words says that this is the labelled sentence.

    At home one sign is enough, unless the sentence went alone to another section. In another
    document it takes one sign for a distinctive sentence and two for a short one, or else both
    sides. An empty context fits any other empty one, and so it is no sign, except that at home
    having no heading still counts as having the same one.
    """
    fit, old = copy.fit, selector.old.landmarks
    same_side = bool((fit.prefix_fits and selector.prefix) or (fit.suffix_fits and selector.suffix))
    same_paragraph = bool(fit.paragraph and old.paragraph)
    if fit.home:
        went_alone = fit.sides < 2 and not same_paragraph
        if went_alone and not fit.heading and _changed_section(selector, copy):
            return False
        return same_side or same_paragraph or bool(fit.heading)
    if selector.home and _copied_from(selector.home, copy):
        return False
    signs = same_side + same_paragraph + bool(fit.heading and old.heading)
    signs += bool(fit.before and selector.prefix) + bool(fit.after and selector.suffix)
    return signs >= (1 if len(selector.sentence) >= DISTINCTIVE_CHARS else 2) or fit.sides == 2


def _changed_section(selector: Selector, copy: Candidate) -> bool:
    """Tell whether it now stands under another old heading, such as "Free" instead of "Pro"."""
    page = copy.page
    headings = {mark: offset for offset, mark in page.headings}
    now = headings.get(landmarks_of(page, *copy.sentence).heading)
    known = now is not None and page.paragraph_hashes((now, now + 1)) in selector.known
    return known and selector.old.landmarks.heading in headings


def _copied_from(home: Page, copy: Candidate) -> bool:
    """Tell whether the text around the copy still stands at home, which makes it an archive."""
    text, (start, end) = copy.page.words.text, copy.sentence
    paragraph = copy.page.paragraph_of(copy.sentence)
    size = CONTEXT_CHARS
    before = [text[max(edge - size, 0) : edge] for edge in (start, paragraph[0])]
    after = [text[edge : edge + size] for edge in (end, paragraph[-1])]
    return any(len(side) == size and side in home.words.text for side in before + after)


def _taken(selector: Selector, copy: Candidate) -> Finding | None:
    """Accept the copy, unless what introduces it changed. Return None if the quote is not in it."""
    if (place := selector.place(copy)) is None:
        return None
    if landmarks_of(copy.page, *copy.sentence).lead != selector.old.landmarks.lead:
        return Finding("edited", [place], "its table's header or its list's introduction changed.")
    # The resolver names the final outcome, once it has compared the quote and the chunks.
    stayed = copy.fit.home and copy.fit.neighbours
    return Finding("unchanged" if stayed else "moved", [place])


def _outdoes_rivals(rivals: Rivals | None, copy: Candidate) -> bool:
    """Tell whether the copy fits too well to be one of the rivals.

    A copy in the old place need not beat the rivals in other documents. If there was a rival at
    home, only a copy in the old place, with a neighbour on each side, will do.
    """
    fit = copy.fit
    if rivals is None or (fit == PERFECT and copy.score > rivals.at_home):
        return True
    in_old_place = fit.home and fit.sides and fit.neighbours >= NEIGHBOURS_WEIGHT
    if rivals.at_home and not (in_old_place and fit.before and fit.after):
        return False
    to_beat = rivals.at_home if in_old_place else max(rivals.at_home, rivals.elsewhere)
    return copy.score >= to_beat + RIVAL_MARGIN


def _clearly_first(copies: list[Candidate]) -> bool:
    return all(copies[0].fit.beats(other.fit) for other in copies[1:])


def _ranked_copies(selector: Selector, found: Occurrences) -> list[Candidate]:
    return sorted(selector.copies(_occurrences(selector, found)), key=lambda copy: -copy.score)


def _needles(selector: Selector) -> list[str]:
    """Return the strings to search the corpus for: the sentence, the quote, and the seeds."""
    return [selector.sentence, selector.sentence[slice(*selector.old.at)], *seeds(selector)]


def _occurrences(selector: Selector, found: Occurrences) -> list[tuple[Page, int]]:
    """Return where the sentence stands: at home, and then wherever the search has `found` it."""
    elsewhere = [hit for hit in found.get(selector.sentence, []) if hit[0] is not selector.home]
    if (home := selector.home) is None:
        return elsewhere
    starts = occurrences(home.words.text, selector.sentence)
    if not selector.sentence:  # the quote is all markup
        starts = (home.to_words(span)[0] for span in home.literal.find(selector.quote))
    return [(home, start) for start in islice(starts, 10 * MOST_OCCURRENCES)] + elsewhere


def _places(selector: Selector, candidates: list[Candidate]) -> list[Place]:
    places = (selector.place(candidate) for candidate in candidates[:MOST_CANDIDATES])
    return list(dict.fromkeys(place for place in places if place))
