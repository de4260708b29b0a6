"""What an answer asserts, and whether it declines to answer."""

import re

from ragpin.text.fold import plain_typography
from ragpin.text.sentences import sentences
from ragpin.text.words import words

ABSTENTION = "I don't know."

_SOURCE = r"(?:context|documents?|passages?|sources?|text|information)"
_DECLINES = re.compile(
    rf"""\b(?:I|we)(?:'m|'re|\ am|\ are)?
        \ (?:do\ not|don't|cannot|can't|could\ not|couldn't|unable\ to|not\ able\ to)
        \ (?:know|answer|find|say|tell|determine|provide|help\ with
            |have\ (?:\w+\ ){{0,3}}(?:information|answer|details|data))
    | \bI(?:'m|\ am)\ not\ sure\b
    | \b{_SOURCE}\ (?:provided\ |given\ )?(?:does\ not|doesn't|do\ not|don't)
        \ (?:say|contain|mention|provide|specify|state|include\ (?:\w+\ )?information)
    | \b(?:no|not\ enough|insufficient)\ (?:relevant\ |specific\ )?information\b
    | \bnot\ (?:mentioned|found|stated|specified|provided)\ in\ the\ (?:\w+\ )?{_SOURCE}
    | ^\W*(?:unknown|unanswerable|n/a|no\ answer)\W*$
    | 不知道|无法回答|没有相关信息|わかりません|分かりません|لا\ أعرف|не\ знаю
    | \bich\ weiß\ (?:es\ )?nicht|\bje\ ne\ sais\ pas|\bno\ (?:lo\ )?sé\b|\bnão\ sei\b""",
    re.IGNORECASE | re.VERBOSE,
)
# "I don't know, but it is 90 days" does answer.
_GOES_ON = re.compile(r"[,;]\s*(?:but|however|though|although)\b,?|;|，但", re.IGNORECASE)
_ITEM_NUMBER = re.compile(r"\W*\d{1,2}[.)]\W*")
_COURTESY = re.compile(
    r"\W*(?:(?:I(?:'m| am) )?sorry|I apologi[sz]e|unfortunately)\W*$"
    r"|\W*(?:please (?:contact|ask|let)|let me know|I hope)\b",
    re.IGNORECASE,
)


def claims(answer: str) -> list[str]:
    """Return the answer's sentences, without those that only decline or are polite."""
    found = []
    for start, end in sentences(answer):
        sentence = answer[start:end]
        parts = [sentence]
        if _declines(sentence):
            parts = [part.strip() for part in _GOES_ON.split(sentence) if not _declines(part)]
        for part in parts:
            numbers_an_item = _ITEM_NUMBER.fullmatch(part) and part != answer.strip()
            if words(part) and not numbers_an_item and not _COURTESY.match(plain_typography(part)):
                found.append(part)
    return found


def abstains(answer: str) -> bool:
    return not claims(answer)


def _declines(text: str) -> bool:
    return bool(_DECLINES.search(plain_typography(text)))
