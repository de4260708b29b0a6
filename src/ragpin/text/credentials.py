"""Finding a secret by the words that introduce it, as in "my password is hunter2"."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ragpin.text.stopwords import STOPWORDS

_INTRODUCTION = re.compile(
    r"""
    (?: (?P<password> pass\ ?(?:word|phrase|code) | passwd | (?<![a-z])(?:pwd?|senha)(?![a-z])
            | passwort | kennwort | mot\ de\ passe | contraseña | пароль | 密码 | パスワード )
      | (?P<code> (?<![a-z]) (?:pin|otp|cvv|cvc) (?:\ code|\ number)? (?![a-z]) | 验证码
            | (?:verification|security|recovery|backup|access|login|2fa)\ code )
      | secret | token | \b(?:bearer|credentials|authorization:\ basic)
      | (?:api|access|secret|private|licen[cs]e) [ _-]? key )
    (?: \w{0,20} ["']? \s{0,3} (?P<assigned> =>|[:=] ) \s? \ {0,8}
      | (?: \ (?:for|of|on) (?:\ \S{1,40}){1,3}? )?
        (?P<stated> (?:\s{1,3}(?:is|was)|['’]s)
            (?:\ (?:now|still|just|actually|currently|set\ to))? [\s:]{1,4}
            | \ ?[是为は：][：\ ]? )
      | \s{1,3} (?:(?:to|ist|lautet|est|es|é|[-–—])\ )? )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(r"""["'`“‘„«]([^\n]{1,200}?)["'`”’“»](?![A-Za-z0-9])""")
# It ends at a space, or where Chinese or Japanese text goes on.
_UNQUOTED = re.compile(r"[^\s\u3000-\u9fff\uff00-\uffef]{1,500}")
_WORDS = re.compile(r"[A-Za-z]+(?: [A-Za-z]+){0,7}(?![\w'’-])")
# These words describe a password, as in "my password is wrong", and so are not one.
_DESCRIPTION = re.compile(
    r"""[a-z]{2,}(?:ed|ing|(?:al|nt|te|ab|ed|ous)ly|[ai]ble|less|ive)
    | [a-z]{1,3} | [\W_]+ | \[\w+\] | <.*> | \$?\{.*
    | \w+-(?:bit|byte|digit|char(?:acter)?|time|[a-z]+ed|[a-z]+ive)s? | v?\d+(?:\.\d+)+ | https?:.*
    | (?:in)?(?:correct|valid|secure) | (?:un)?(?:safe|known) | wrong | right | fine | okay | good
    | weak | strong | long(?:er)? | short(?:er)? | empty | blank | null | none | true | false | case
    | lost | gone | stolen | forgotten | broken | hidden | shown | sent | kept | reset | stuck
    | different | optional | mandatory | necessary | temporary | unique | secret | private | public
    | still | never | always | already | almost | also | often | somehow | cannot | easy | hard
    | only | very | please | thanks | help | today | best | part | plain(?:text)?
    | important | enough | suddenly | about | under | over | like | kind | [a-z]+n['’]t
    """,
    re.IGNORECASE | re.VERBOSE,
)
SHORTEST_PASSWORD, SHORTEST_ASSIGNED, SHORTEST_KEY = 4, 6, 8
PASSPHRASE_WORDS = 4


def introduced_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each secret, without the words that introduce it."""
    for introduction in _INTRODUCTION.finditer(text):
        start = introduction.end()
        is_given = bool(introduction["assigned"] or introduction["stated"])
        if quoted := _QUOTED.match(text, start):
            if is_given or _is_secret(quoted[1], introduction):
                yield quoted.span(1)
        elif is_given and introduction["password"] and (phrase := _passphrase(text, start)):
            yield start, start + len(phrase)
        elif unquoted := _UNQUOTED.match(text, start):
            value = unquoted[0].rstrip(".,;:?)")
            if _is_secret(value, introduction):
                yield start, start + len(value)


def _is_secret(value: str, introduction: re.Match[str]) -> bool:
    """The plainer the introduction, the more the value must look like a secret by itself."""
    word = value.rstrip("!")
    if introduction["code"]:
        return bool(re.fullmatch(r"(?=(?:\D*\d){3})[\w-]+", word))
    if introduction["assigned"] and len(value) >= SHORTEST_ASSIGNED:
        return True
    if _is_ordinary(word):
        return False
    looks_random = bool(re.search(r"\d|\w[!@#$%^&*+]|[a-z][A-Z].*[a-z][A-Z]", word))
    if not introduction["password"]:
        return looks_random and len(value) >= SHORTEST_KEY
    is_given = bool(introduction["assigned"] or introduction["stated"])
    return (is_given or looks_random) and len(value) >= SHORTEST_PASSWORD


def _passphrase(text: str, start: int) -> str:
    """Return the several plain words that make a password here, or else nothing."""
    found = _WORDS.match(text, start)
    if not found:
        return ""
    first, *others = found[0].split()
    phrase = [first, *takewhile(lambda word: not _is_ordinary(word), others)]
    # The first word may be any, as in "correct horse battery staple".
    if first.lower() not in STOPWORDS and len(phrase) >= PASSPHRASE_WORDS:
        return " ".join(phrase)
    return " ".join(phrase) if len(phrase) > 1 and not _is_ordinary(first) else ""


def _is_ordinary(word: str) -> bool:
    return word.lower() in STOPWORDS or bool(_DESCRIPTION.fullmatch(word))
