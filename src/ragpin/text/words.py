"""The words of a text, for comparing one with another."""

import re
import threading
from functools import lru_cache

import regex
import Stemmer

from ragpin.text.phrases import simplify
from ragpin.text.stopwords import STOPWORDS

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"[{_UNSPACED}]\p{{M}}*|\d+(?:[.,]\d+)*|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.V1
)
KEYWORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{2}"
    r"|(?:[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*){3,5}"
    r"|[[\p{L}\p{N}]--\p{Han}\p{Hiragana}](?:-?[[\p{L}\p{M}\p{N}]--\p{Han}\p{Hiragana}]){1,40}",
    regex.V1,
)
_ASCII_WORD = re.compile(r"\d+(?:[.,]\d+)*|[a-z\d]+")
_STEMMER, _STEMMING = Stemmer.Stemmer("english", 0), threading.Lock()


def words(text: str) -> list[str]:
    """In lower case. In a script without spaces, each character is one."""
    if not text.isascii() and not (text := simplify(text)).isascii():
        return _WORD.findall(text)
    return _ASCII_WORD.findall(text.lower())


def topic_words(text: str) -> list[str]:
    """Stems of the words that are no stop words."""
    return list(filter(None, map(_topic_word, words(text))))


@lru_cache(maxsize=500_000)
def _topic_word(word: str) -> str:
    with _STEMMING:  # a stemmer is not thread-safe
        return "" if word in STOPWORDS else _STEMMER.stemWord(word)
