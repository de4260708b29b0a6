"""Finding and removing personal data and secrets."""

import re
import unicodedata
from collections.abc import Iterator

from ragpin.text.credentials import introduced_secrets

_PATTERN = re.compile(
    r"""
      (?P<email> (?<![\w.+%'-]) [\w.+%'-]{1,64} @ [\w-]{1,63} (?:\.[\w-]{1,63})+ )
    | (?P<key> -----BEGIN[ A-Z]*PRIVATE\ KEY----- [\s\S]*? (?:-----END[ A-Z]*-----|\Z)
        | \b (?:AKIA|ASIA) [A-Z0-9]{16} \b
        | \b eyJ [\w-]{8,} \. [\w-]{8,} \. [\w-]*
        | \b (?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|whsec|npm)
             [-_] (?=[\w-]*[\dA-Z]) [\w-]{12,}
        | \b AIza [\w-]{30,}
        | (?<![A-Za-z0-9]) (?=\d*[A-Fa-f]) [0-9A-Fa-f]{32,} (?![A-Za-z0-9])
        | (?<![\w+/-]) (?=[\w+/-]{0,200}?[A-Za-z]\d+[A-Za-z]+\d) [A-Za-z0-9_+/-]{24,} ={0,2} )
    | :// [^\s:/@]{0,64} : (?P<login> [^\s/@]{1,200} ) (?=@)
    | (?i: \b (?: phone | mobile | tel | cell | fax | call(?:\ me)? ) \W{1,3} (?:(?:is|on|at)\ )? )
        (?P<phone> \d{7,9} ) (?! [ .\-]? \d )
    | (?P<digits> (?<![0-9A-Za-z_]) (?<!\d\.) [+(]{0,2} \d
        (?: [ .\-()/\u00a0\u202f\u2011\u2013]{0,2} \d ){6,24} (?= x\d | [^0-9A-Za-z_] | \Z ) )
    """,
    re.VERBOSE,
)
# An IBAN is known by its shape and not its check digits, since a mistyped one is as private.
_IBAN = re.compile(
    r"""(?<![A-Z0-9])
    (?: A[DELTZ] | B[AEGHIRY] | C[HRYZ] | D[EJKO] | E[EGS] | F[IKOR] | G[BEILRT] | H[NRU] | I[ELQST]
      | JO | K[WZ] | L[BCITUVY] | M[CDEKNRTU] | N[ILO] | OM | P[KLST] | QA | R[OSU] | S[ACDEIKMOTV]
      | T[LNR] | UA | V[AG] | XK | YE ) \d\d
    (?= (?:[\s-]?[A-Z]){0,6} (?:[\s-]?\d){3} )
    (?: [A-Z0-9]{11,30}
      | [\s-] [A-Z0-9]{4} (?: [\s-] (?=[A-Z]{0,3}\d) [A-Z0-9]{1,4} ){2,7} )
    (?![A-Z0-9])""",
    re.IGNORECASE | re.VERBOSE,
)
# These are dates, IP addresses, decimals, versions, round amounts, years and IDs.
_NOT_A_PHONE = re.compile(
    r"""\d{4}[-/.]\d\d?[-/.]\d\d?(?:\ \d\d)? | \d\d?[-/.]\d\d?[-/.]\d{4}(?:\ \d\d?)?
    | \d{1,3}(?:\.\d{1,3}){3} | \d+\.\d+ | \d+\.\d\d?\.\d+ | \d{1,3}(?:[ .]\d{3}){2}(?<=000)
    | (?:1\d|20)\d\d \u2013 (?:1\d|20)\d\d
    | (?:(?:19|20)\d\d[-/ ]{0,2}){2,} | \d{7,9}
    """,
    re.VERBOSE,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16}")
_CARD = re.compile(r"\d(?:[ -]?\d){12,18}")
NAMES = {
    "email": "an e-mail address",
    "key": "a key or password",
    "card": "a card number",
    "iban": "a bank account's number",
    "phone": "a phone number",
}


def sensitive(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each finding's kind and offsets, in order. Findings that overlap become one."""
    findings = [("iban", *found.span()) for found in _IBAN.finditer(text)]
    findings += [("key", *span) for span in introduced_secrets(text)]
    findings += _by_shape(text)
    merged: list[tuple[str, int, int]] = []
    for kind, start, end in sorted(findings, key=lambda finding: finding[1]):
        if merged and start < merged[-1][2]:
            kind, start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((kind, start, end))
    yield from merged


def _by_shape(text: str) -> Iterator[tuple[str, int, int]]:
    for found in _PATTERN.finditer(text):
        group = found.lastgroup or ""
        value, kind = found[group], "key" if group == "login" else group
        if group == "digits":
            digits = sum(map(str.isdigit, value))
            kind = "card" if digits > 15 or (digits > 12 and _CARD.fullmatch(value)) else "phone"
            if _NOT_A_PHONE.fullmatch(value):
                continue
        elif group == "key" and value.count("/") + value.count("-") > 2 and _is_path(value):
            continue
        yield kind, *found.span(group)


def redact(text: str) -> str:
    """Replace each finding with its kind, as in "[email]"."""
    text = unicodedata.normalize("NFC", text)
    pieces, done = [], 0
    for kind, start, end in sensitive(text):
        pieces += [text[done:start], f"[{kind}]"]
        done = end
    return "".join(pieces) + text[done:]


def _is_path(value: str) -> bool:
    """Tell whether this is words joined by slashes or hyphens, as in a URL, and not a token."""
    return value.islower() and not _LONG_RUN.search(value) and not re.search(r"[0-9a-f]{12}", value)
