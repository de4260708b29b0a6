"""Whether a text says a phrase."""

import unicodedata

from ragpin.text.fold import occurrences, plain_typography


def simplify(text: str) -> str:
    """In one case and Unicode form, with single spaces."""
    return " ".join(plain_typography(unicodedata.normalize("NFKC", text)).casefold().split())


def contains(simplified: str, phrase: str) -> bool:
    """ "revoke" is in "revoked", but "90 days" is in neither "190 days" nor "1.90 days"."""
    phrase = simplify(phrase)
    return any(
        not _continues(phrase[0], simplified[max(at - 2, 0) : at][::-1])
        and not _continues(phrase[-1], simplified[at + len(phrase) : at + len(phrase) + 2])
        for at in occurrences(simplified, phrase)
    )


def _continues(edge: str, beyond: str) -> bool:
    """Whether a number goes on past this edge of a phrase."""
    return edge.isdigit() and beyond.removeprefix(".").removeprefix(",")[:1].isdigit()
