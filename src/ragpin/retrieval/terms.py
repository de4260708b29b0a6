"""From texts to a matrix of term counts."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer
from scipy import sparse

from ragpin.retrieval.writing_systems import GRAM_SIZES, Pieces, grams, offsets_of, runs_by_kind
from ragpin.shards import batched, run_locally
from ragpin.text.stopwords import COMMONEST, QUESTION_WORDS

TEXTS_PER_SHARD = 10_000
WORDS_PER_SHARD = 25_000

Counts = tuple[pa.Array, sparse.csr_matrix]
"""Counts are some distinct strings, and a matrix with a column for each of them."""

# This table lower-cases ASCII and turns its punctuation into spaces. Other bytes pass through.
_PLAIN_BYTES = bytes(
    ord(chr(byte).lower()) if chr(byte).isalnum() else 32 for byte in range(128)
) + bytes(range(128, 256))
# A word in capitals is no opener, as in "WHO guidelines".
_OPENERS = sorted(form for word in COMMONEST | QUESTION_WORDS for form in (word, word.title()))
_OPENING = rf"^\s*((?:{'|'.join(_OPENERS)})['’ ]+)+"


class Analyzer:
    """An analyzer turns texts into the terms of an index: stems, or n-grams where none serve.

    It works on whole arrays, unlike `text.words`. Arrow splits and de-duplicates the words, so that
    each distinct one is analysed only once.
    """

    def __init__(self, language: str, stem: bool = True, stopwords: bool = True) -> None:
        self.language = language
        self.stem = stem
        self.stopwords = COMMONEST if stopwords and language == "english" else frozenset()

    def count(self, texts: pa.Array) -> Counts:
        """Return the terms, and a row of their counts for each text."""
        words, words_in_texts = _in_shards(self._words, texts, TEXTS_PER_SHARD, "texts")
        terms, blocks = _in_shards(self._terms, words, WORDS_PER_SHARD, "words")
        terms_in_words = sparse.vstack(blocks, format="csr")
        del blocks  # without spaces, they are several times the size of the text
        counts = run_locally(lambda rows: rows @ terms_in_words, words_in_texts, "Counting batches")
        return terms, sparse.vstack(list(counts), format="csr")

    def asked(self, queries: list[str]) -> pa.Array:
        """Return the queries without an opening such as "How do I"."""
        texts = pa.array(queries, pa.large_string())
        return pc.replace_substring_regex(texts, _OPENING, "") if self.stopwords else texts

    def plain(self, texts: pa.Array) -> pa.Array:
        """Return the texts with ASCII in lower case, and spaces for its punctuation."""
        offsets = offsets_of(texts)
        data = texts.buffers()[2][offsets[0] : offsets[-1]].to_pybytes().translate(_PLAIN_BYTES)
        return pa.LargeStringArray.from_buffers(
            len(texts), pa.py_buffer(offsets - offsets[0]), pa.py_buffer(data)
        )

    def _words(self, texts: pa.Array) -> Counts:
        split = pc.ascii_split_whitespace(self.plain(texts.cast(pa.large_string())))
        words = split.values.dictionary_encode()
        rows = np.ones(len(words), np.float32), words.indices.to_numpy(), split.offsets.to_numpy()
        return words.dictionary, sparse.csr_matrix(rows, (len(texts), len(words.dictionary)))

    def _terms(self, words: pa.Array) -> Counts:
        strings, owners = zip(*self._pieces(words), strict=True)
        terms = pa.concat_arrays(strings).dictionary_encode()
        cells = np.ones(len(terms), np.float32), (np.concatenate(owners), terms.indices.to_numpy())
        return terms.dictionary, sparse.csr_matrix(cells, (len(words), len(terms.dictionary)))

    def _pieces(self, words: pa.Array) -> Iterator[Pieces]:
        dropped = pa.array(["", *self.stopwords], pa.large_string())
        for kind, runs in runs_by_kind(words, self.language):
            if kind in GRAM_SIZES:
                yield from grams(runs, kind)
                continue
            strings, owners = runs.where(pc.invert(pc.is_in(runs.strings, dropped)))
            if self.stem:
                stemmer = Stemmer.Stemmer(kind, 0)  # no cache: each word comes once
                strings = pa.array(stemmer.stemWords(strings.to_pylist()), pa.large_string())
            yield Pieces(strings, owners)


def _in_shards(
    count: Callable[[pa.Array], Counts], strings: pa.Array, size: int, what: str
) -> tuple[pa.Array, list[sparse.csr_matrix]]:
    """Return all the distinct strings that `count` finds, and each shard's counts of them."""
    parts = list(run_locally(count, batched(strings, size) or [strings], f"Batches of {what}"))
    found = pa.concat_arrays([own for own, _ in parts]).dictionary_encode()
    numbers = np.split(found.indices.to_numpy(), np.cumsum([len(own) for own, _ in parts])[:-1])
    for (_, rows), columns in zip(parts, numbers, strict=True):
        rows.resize(rows.shape[0], len(found.dictionary))
        rows.indices = columns.take(rows.indices).astype(rows.indices.dtype, copy=False)
        rows.has_sorted_indices = False
    return found.dictionary, [rows for _, rows in parts]
