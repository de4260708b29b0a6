"""From texts to a matrix of term counts, in any script."""

import unicodedata
from functools import cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
import Stemmer
from scipy import sparse

from ragpin.shards import run_locally
from ragpin.text.stopwords import COMMONEST, QUESTION_WORDS

TEXTS_PER_SHARD = 10_000

# Lower-cases ASCII and turns its punctuation into spaces; bytes of other characters pass through.
_PLAIN_BYTES = bytes(
    ord(chr(byte).lower()) if chr(byte).isalnum() else 32 for byte in range(128)
) + bytes(range(128, 256))

_OPENING = rf"(?i)^\s*((?:{'|'.join(sorted(COMMONEST | QUESTION_WORDS))})['’ ]+)+"

_IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = r"\p{L}\p{M}\p{N}"
_RUN = regex.compile(
    rf"(?P<ideographs>[{_IDEOGRAPHS}]+)|(?P<unspaced>[[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]+)"
    rf"|[[{_LETTERS}]--[{_IDEOGRAPHS}{_UNSPACED}]]+",
    regex.V1,
)
# Invisible characters, the dot of a lower-cased İ, and the vowel signs that Arabic and Hebrew
# writers mostly leave out.
_OPTIONAL = regex.compile(
    r"[[\p{Cf}--\u200b]\u0307\u0640\u064b-\u0652\u0670\ufe0f[\p{Hebrew}&&\p{Mn}]]", regex.V1
)
_GRAPHEME = regex.compile(r"\X")
# The Snowball languages of each script; the first serves unless index.language names another.
_SCRIPT_LANGUAGES = {
    "ARABIC": ("arabic", "persian"),
    "ARMENIAN": ("armenian",),
    "CYRILLIC": ("russian", "serbian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "GREEK": ("greek",),
    "TAMIL": ("tamil",),
}


class Analyzer:
    """Arrow splits and de-duplicates the words, so Python sees each distinct one only once."""

    def __init__(self, language: str, stem: bool = True, stopwords: bool = True) -> None:
        self.language = language
        self.stem = stem
        self.stopwords = COMMONEST if stopwords and language == "english" else frozenset()

    def count(self, texts: pa.Array) -> tuple[pa.Array, sparse.csr_matrix]:
        """The terms, and a row of counts for each text."""
        shards = [
            texts[at : at + TEXTS_PER_SHARD] for at in range(0, max(len(texts), 1), TEXTS_PER_SHARD)
        ]
        parts = list(run_locally(self._words, shards, "Splitting batches into words"))
        words = pa.concat_arrays([own for own, _ in parts]).dictionary_encode()
        analysed = [self.terms(word) for word in words.dictionary.to_pylist()]
        terms = pa.array(chain.from_iterable(analysed), pa.string()).dictionary_encode()
        terms_in_words = _counts(terms, np.cumsum([0, *map(len, analysed)]))
        numbers = np.split(words.indices.to_numpy(), np.cumsum([len(own) for own, _ in parts])[:-1])

        def in_terms(at: int) -> sparse.csr_matrix:
            return parts[at][1] @ terms_in_words[numbers[at]]

        counts = run_locally(in_terms, range(len(parts)), "Counting batches of terms")
        return terms.dictionary, sparse.vstack(list(counts), format="csr")

    def asked(self, queries: list[str]) -> pa.Array:
        """Queries without an opening such as "How do I"."""
        texts = pa.array(queries, pa.large_string())
        return pc.replace_substring_regex(texts, _OPENING, "") if self.stopwords else texts

    def _words(self, texts: pa.Array) -> tuple[pa.Array, sparse.csr_matrix]:
        split = pc.ascii_split_whitespace(self.plain(texts.cast(pa.large_string())))
        words = split.values.dictionary_encode()
        return words.dictionary, _counts(words, split.offsets.to_numpy())

    def plain(self, texts: pa.Array) -> pa.Array:
        offsets = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]
        data = texts.buffers()[2][offsets[0] : offsets[-1]].to_pybytes().translate(_PLAIN_BYTES)
        return pa.LargeStringArray.from_buffers(
            len(texts), pa.py_buffer(offsets - offsets[0]), pa.py_buffer(data)
        )

    def terms(self, word: str) -> list[str]:
        if word.isascii():
            return self._stemmed(word, self.language)
        found = []
        for run in _RUN.finditer(_OPTIONAL.sub("", unicodedata.normalize("NFKC", word).casefold())):
            if run["ideographs"]:
                found += _grams(list(run[0]), 1, 2)
            elif run["unspaced"]:
                found += _grams(_GRAPHEME.findall(run[0]), 2, 3)
            elif language := _language_of(run[0][0], self.language):
                found += self._stemmed(run[0], language)
            else:  # no stemmer knows this script, so inflected forms meet in their parts
                found += [run[0], *_grams(list(run[0]), 3, 3)]
        return found

    def _stemmed(self, word: str, language: str) -> list[str]:
        if not word or word in self.stopwords:
            return []
        return [_stemmer(language).stemWord(word) if self.stem else word]


def _counts(encoded: pa.DictionaryArray, offsets: np.ndarray) -> sparse.csr_matrix:
    shape = len(offsets) - 1, len(encoded.dictionary)
    ones = np.ones(len(encoded), np.float32)
    return sparse.csr_matrix((ones, encoded.indices.to_numpy(), offsets), shape=shape)


def _grams(units: list[str], shortest: int, longest: int) -> list[str]:
    sizes = range(min(shortest, len(units)), longest + 1)
    return ["".join(units[at : at + n]) for n in sizes for at in range(len(units) - n + 1)]


@cache
def _language_of(letter: str, preferred: str) -> str | None:
    script = unicodedata.name(letter, "").partition(" ")[0]
    if script == "LATIN" or not letter.isalpha():
        return preferred
    languages = _SCRIPT_LANGUAGES.get(script, (None,))
    return preferred if preferred in languages else languages[0]


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)  # no cache: each word comes once
