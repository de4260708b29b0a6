"""Comparing two passages word by word."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

import regex
from rapidfuzz.distance import Indel

from ragpin.text.fold import fold
from ragpin.text.words import word_pattern

# Japanese shares the vowel sign ー between its scripts, so Unicode lists it with none of them.
_LETTERS = r"[\p{L}\p{N}_--ー]"
# A diff takes "max_size" and "isn't" as one word each, and any other sign as a word of its own.
# Unlike Python, `regex` does not count \x1c to \x1f as whitespace, and blanked markup is \x1f.
WORD = regex.compile(rf"(?V1)(?:{word_pattern(_LETTERS)})(?:['’]t(?!{_LETTERS}))?|[^\s\x1c-\x1f]")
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
    """A piece is a stretch of words that a diff keeps, removes or adds."""

    kind: Literal["same", "removed", "added"]
    text: str


def word_diff(old: str, new: str) -> list[Piece]:
    """Return the pieces that turn `old` into `new`, in reading order."""
    before, after = list(WORD.finditer(old)), list(WORD.finditer(new))
    pieces = []
    for step in Indel.opcodes([word[0] for word in before], [word[0] for word in after]):
        if step.tag == "delete":
            pieces.append(Piece("removed", _stretch(before, step.src_start, step.src_end)))
        else:
            kind = "same" if step.tag == "equal" else "added"
            pieces.append(Piece(kind, _stretch(after, step.dest_start, step.dest_end)))  # type: ignore[arg-type]
    for first, second in pairwise(range(len(pieces))):  # the old words read better before the new
        if pieces[first].kind == "added" and pieces[second].kind == "removed":
            pieces[first], pieces[second] = pieces[second], pieces[first]
    return pieces


def marked(pieces: list[Piece]) -> str:
    """Write a diff in the notation of `git diff --word-diff`."""
    marks = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    return "".join(
        (" " if text.startswith(" ") else "") + marks[kind].format(text.lstrip())
        for kind, text in pieces
    )


def changed_facts(pieces: list[Piece]) -> list[str]:
    """Return an alert for changed numbers and one for changed negations, if there are any."""
    removed = WORD.findall(" ".join(text for kind, text in pieces if kind == "removed"))
    added = WORD.findall(" ".join(text for kind, text in pieces if kind == "added"))
    alerts = []
    for name, pattern in (("Number", _NUMBER), ("Negation", _NEGATION)):
        old = " ".join(filter(pattern.fullmatch, removed))
        new = " ".join(filter(pattern.fullmatch, added))
        if old != new:
            alerts.append(f"{name} changed: {old or '(none)'} → {new or '(none)'}")
    return alerts


def negations(text: str) -> list[str]:
    """Return the words of a text that negate, such as "not" and "without"."""
    return [word for word in WORD.findall(text.lower()) if _NEGATION.fullmatch(word)]


def numbers(text: str) -> list[str]:
    """Return each run of digits. Folded text would confuse 10⁶ with 106, and 80 80 with 8080."""
    return [fold(number) for number in re.findall(r"\d+|[²³¹⁰-⁹₀-₉¼-¾]+", text)]


def _stretch(words: list[regex.Match[str]], first: int, last: int) -> str:
    """Return the text of these words, with the space before them."""
    return words[first].string[words[first - 1].end() if first else 0 : words[last - 1].end()]
