"""The words of a text, for comparing one with another."""

import re
from functools import lru_cache

import regex
import Stemmer

from ragpin.text.phrases import simplify
from ragpin.text.stopwords import STOPWORDS

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"[{_UNSPACED}]\p{{M}}*|\d+(?:[.,]\d+)*|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.V1
)
_ASCII_WORD = re.compile(r"\d+(?:[.,]\d+)*|[a-z\d]+")


def words(text: str) -> list[str]:
    """In lower case. In a script without spaces, each character is one."""
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else _WORD.findall(simplify(text))


def topic_words(text: str) -> list[str]:
    """Stems of the words that are no stop words."""
    return [_stem(word) for word in words(text) if word not in STOPWORDS]


@lru_cache(maxsize=200_000)
def _stem(word: str) -> str:
    return Stemmer.Stemmer("english", 0).stemWord(word)  # a shared stemmer is not thread-safe
