"""Finding and removing personal data and secrets."""

import re
import unicodedata
from collections.abc import Iterator

_PATTERN = re.compile(
    r"""
      (?P<email> (?<![\w.+%'-]) [\w.+%'-]{1,64} @ [\w-]{1,63} (?:\.[\w-]{1,63})+ )
    | (?P<key> -----BEGIN[ A-Z]*PRIVATE\ KEY----- [\s\S]*? (?:-----END[ A-Z]*-----|\Z)
        | \b (?:AKIA|ASIA) [A-Z0-9]{16} \b
        | \b eyJ [\w-]{8,} \. [\w-]{8,} \. [\w-]*
        | \b (?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|whsec|npm)
             [-_] (?=[\w-]*[\dA-Z]) [\w-]{12,}
        | \b AIza [\w-]{30,}
        | (?<![\w+/-]) (?=[\w+/-]{0,200}?[A-Za-z]\d+[A-Za-z]+\d) [A-Za-z0-9_+/-]{24,} ={0,2} )
    | (?i: (?: password | passwd | secret | token | api[ _-]?key ) \w{0,20} ["']? \s? [:=] \s? ["']?
        | bearer\ (?=\S*\d) ) (?P<secret> [^\s"',;&]{6,} )
    | :// [^\s:/@]{0,64} : (?P<login> [^\s/@]{1,200} ) (?=@)
    | (?i: \b (?: phone | mobile | tel | cell | fax | call(?:\ me)? ) \W{1,3} (?:(?:is|on|at)\ )? )
        (?P<phone> \d{7,9} ) (?! [ .\-]? \d )
    | (?P<digits> (?<![0-9A-Za-z_]) (?<!\d\.) [+(]{0,2} \d
        (?: [ .\-()/\u00a0\u202f\u2011\u2013]{0,2} \d ){6,24} (?= x\d | [^0-9A-Za-z_] | \Z ) )
    """,
    re.VERBOSE,
)
_NOT_A_PHONE = re.compile(
    r"""\d{4}[-/.]\d\d?[-/.]\d\d?(?:\ \d\d)? | \d\d?[-/.]\d\d?[-/.]\d{4}(?:\ \d\d?)?
    | \d{1,3}(?:\.\d{1,3}){3} | \d+\.\d+ | \d+\.\d\d?\.\d+ | \d{1,3}(?:[ .]\d{3}){2}(?<=000)
    | (?:(?:19|20)\d\d[-/ ]{0,2}){2,} | \d{7,9}                            # and years, IDs
    """,
    re.VERBOSE,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16}")
_CARD = re.compile(r"\d(?:[ -]?\d){12,18}")
NAMES = {
    "email": "an e-mail address",
    "key": "a key",
    "card": "a card number",
    "phone": "a phone number",
}


def sensitive(text: str) -> Iterator[tuple[str, int, int]]:
    """Each finding's kind and offsets."""
    for found in _PATTERN.finditer(text):
        group = found.lastgroup or ""
        value, kind = found[group], "key" if group in ("secret", "login") else group
        if group == "digits":
            digits = sum(map(str.isdigit, value))
            kind = "card" if digits > 15 or (digits > 12 and _CARD.fullmatch(value)) else "phone"
            if _NOT_A_PHONE.fullmatch(value):
                continue
        elif group == "key" and value.count("/") + value.count("-") > 2 and _is_path(value):
            continue
        yield kind, *found.span(group)


def redact(text: str) -> str:
    pieces, done, text = [], 0, unicodedata.normalize("NFC", text)
    for kind, start, end in sensitive(text):
        pieces += [text[done:start], f"[{kind}]"]
        done = end
    return "".join(pieces) + text[done:]


def _is_path(value: str) -> bool:
    """Words joined by slashes or hyphens, as in a URL, and not a token."""
    return value.islower() and not _LONG_RUN.search(value) and not re.search(r"[0-9a-f]{12}", value)
