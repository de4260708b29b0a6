"""Whether a text says a phrase."""

import unicodedata

from ragpin.text.fold import occurrences, plain_typography


def simplify(text: str) -> str:
    """Return the text in one case and Unicode form, with single spaces."""
    return " ".join(plain_typography(unicodedata.normalize("NFKC", text)).casefold().split())


def contains(simplified: str, phrase: str) -> bool:
    """Tell whether a simplified text has the phrase, with no number cut in two.

    "revoke" is in "revoked", but "90 days" is in neither "190 days" nor "1.90 days".
    """
    phrase = simplify(phrase)
    for start in occurrences(simplified, phrase):
        end = start + len(phrase)
        before, after = simplified[max(start - 2, 0) : start], simplified[end : end + 2]
        if not _continues(phrase[0], before[::-1]) and not _continues(phrase[-1], after):
            return True
    return False


def _continues(edge: str, beyond: str) -> bool:
    """Tell whether a number goes on past this edge of a phrase. `beyond` reads outward."""
    return edge.isdigit() and beyond.removeprefix(".").removeprefix(",")[:1].isdigit()
