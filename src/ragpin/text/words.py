"""What a word is, in any script."""

import re
import threading
from functools import lru_cache

import regex
import Stemmer

from ragpin.text.phrases import simplify
from ragpin.text.stopwords import STOPWORDS

# These scripts are written without spaces between words.
HAN_AND_KANA = r"\p{Han}\p{Hiragana}\p{Katakana}"
SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED = HAN_AND_KANA + SOUTHEAST_ASIAN
_NUMBER = r"\d+(?:[.,]\d+)*"


def word_pattern(letters: str) -> str:
    """Return the definition of a word, as a pattern for `regex.V1`.

    A word is a number with its separators, or a run of `letters`, which is a character class. In
    a script without spaces, it is one character with its marks.
    """
    return rf"[{_UNSPACED}]\p{{M}}*|{_NUMBER}|[{letters}--[{_UNSPACED}]]+"


_WORD = regex.compile(word_pattern(r"[\p{L}\p{M}\p{N}]"), regex.V1)
_ASCII_WORD = re.compile(rf"{_NUMBER}|[a-z\d]+")  # the same for ASCII, and quicker
# A word that could stand in a query: two characters or more, with its hyphens, or a few characters
# of a script without spaces. Baselines pair generated queries by their text, so it must not change.
KEYWORD = regex.compile(
    rf"[{HAN_AND_KANA}]{{2}}|(?:[{SOUTHEAST_ASIAN}]\p{{M}}*){{3,5}}"
    r"|[[\p{L}\p{N}]--\p{Han}\p{Hiragana}](?:-?[[\p{L}\p{M}\p{N}]--\p{Han}\p{Hiragana}]){1,40}",
    regex.V1,
)
_STEMMER, _STEMMING = Stemmer.Stemmer("english", 0), threading.Lock()


def words(text: str) -> list[str]:
    """Return the words of a text, in lower case and in one Unicode form."""
    text = text.lower() if text.isascii() else simplify(text)
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def topic_words(text: str) -> list[str]:
    """Return the stems of the words that are not stop words."""
    return list(filter(None, map(_topic_word, words(text))))


@lru_cache(maxsize=500_000)
def _topic_word(word: str) -> str:
    with _STEMMING:  # a stemmer is not thread-safe
        return "" if word in STOPWORDS else _STEMMER.stemWord(word)
