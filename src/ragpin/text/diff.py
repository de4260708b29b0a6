"""Comparing two passages word by word."""

import re
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from ragpin.text.fold import fold

# A number with its separators, a character of a script without spaces, a word, or any other sign.
WORD = re.compile(
    r"\d+(?:[.,]\d+)*|[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff]"
    r"|[^\W\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff]+(?:['’]t\b)?|\S"
)
_NEGATION = re.compile(
    r"\w*n['’]t|cannot|no|not|never|none|nor|neither|without|unless|except"
    r"|nicht|nie|kein\w*|ne|pas|sans|non|não|sin|nunca|не|нет|لا|لم|لن|ليس|[不没无未非]",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r".*\d.*|one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|hundred|thousand"
    r"|million|billion|once|twice|half|[一二两三四五六七八九十百千万]",
    re.IGNORECASE,
)


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def word_diff(old: str, new: str) -> list[Piece]:
    before, after = list(WORD.finditer(old)), list(WORD.finditer(new))
    pieces = []
    for step in Indel.opcodes([word[0] for word in before], [word[0] for word in after]):
        if step.tag == "delete":
            pieces.append(Piece("removed", _stretch(before, step.src_start, step.src_end)))
        else:
            kind = "same" if step.tag == "equal" else "added"
            pieces.append(Piece(kind, _stretch(after, step.dest_start, step.dest_end)))  # type: ignore[arg-type]
    for at in range(len(pieces) - 1):  # what was there reads better first
        if (pieces[at].kind, pieces[at + 1].kind) == ("added", "removed"):
            pieces[at : at + 2] = pieces[at + 1], pieces[at]
    return pieces


def marked(pieces: list[Piece]) -> str:
    """In the notation of `git diff --word-diff`."""
    marks = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    return "".join(
        " " * text.startswith(" ") + marks[kind].format(text.lstrip()) for kind, text in pieces
    )


def changed_facts(pieces: list[Piece]) -> list[str]:
    """The changes that a reader most needs to see."""
    alerts = []
    for name, pattern in (("Number", _NUMBER), ("Negation", _NEGATION)):
        old, new = (
            [
                word
                for piece in pieces
                if piece.kind == kind
                for word in WORD.findall(piece.text)
                if pattern.fullmatch(word)
            ]
            for kind in ("removed", "added")
        )
        if old != new:
            alerts.append(
                f"{name} changed: {' '.join(old) or '(none)'} → {' '.join(new) or '(none)'}"
            )
    return alerts


def negations(text: str) -> list[str]:
    return [word for word in WORD.findall(text.lower()) if _NEGATION.fullmatch(word)]


def numbers(text: str) -> list[str]:
    """Folding would make 10⁶ and 106 the same, and 80 80 and 8080."""
    return [fold(number) for number in re.findall(r"\d+|[²³¹⁰-⁹₀-₉¼-¾]+", text)]


def _stretch(words: list[re.Match[str]], first: int, last: int) -> str:
    """The text of these words, with the space before them."""
    return words[first].string[words[first - 1].end() if first else 0 : words[last - 1].end()]
