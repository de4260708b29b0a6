"""Cutting an array of words into runs of one script, and those runs into n-grams."""

import unicodedata
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ragpin.measures.arrays import Ints
from ragpin.text.words import HAN_AND_KANA, SOUTHEAST_ASIAN

# Where no stemmer serves, a run is cut into overlapping parts of these lengths.
GRAM_SIZES = {"ideographs": (1, 2), "unspaced": (2, 3), "unknown": (3,)}

# Korean and Tibetan have separators, but not around each word, so an index cuts them up too.
_IDEOGRAPHS = HAN_AND_KANA + r"ー\p{Hangul}"
_UNSPACED = SOUTHEAST_ASIAN + r"\p{Tibetan}"
_RUN = regex.compile(
    rf"\n|[{_IDEOGRAPHS}]+|[[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]+"
    rf"|[[\p{{L}}\p{{M}}\p{{N}}]--[{_IDEOGRAPHS}{_UNSPACED}]]+",
    regex.V1,
)
_KIND = regex.compile(rf"(?P<ideographs>[{_IDEOGRAPHS}])|(?P<unspaced>[{_UNSPACED}])")
# Invisible characters, the dot of a lower-cased İ, and the vowel signs that Arabic and Hebrew
# writers mostly leave out.
_OPTIONAL = regex.compile(
    r"[[\p{Cf}--\u200b]\u0307\u0640\u064b-\u0652\u0670\ufe0f[\p{Hebrew}&&\p{Mn}]]", regex.V1
)
# The Snowball languages of each script; the first serves unless index.language names another.
_SCRIPT_LANGUAGES = {
    "ARABIC": ("arabic", "persian"),
    "ARMENIAN": ("armenian",),
    "CYRILLIC": ("russian", "serbian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "GREEK": ("greek",),
    "TAMIL": ("tamil",),
}


class Pieces(NamedTuple):
    strings: pa.Array
    owners: Ints
    """Each string is a piece of the word, or the run, at this position."""

    def where(self, kept: pa.Array | np.ndarray) -> "Pieces":
        return Pieces(self.strings.filter(kept), self.owners[np.asarray(kept)])


def runs_by_kind(words: pa.Array, preferred: str) -> Iterator[tuple[str, Pieces]]:
    """Yield the runs of each kind. A kind is a Snowball language, or a key of GRAM_SIZES."""
    whole, is_ascii = Pieces(words, np.arange(len(words))), pc.string_is_ascii(words)
    yield preferred, whole.where(is_ascii)
    others = whole.where(pc.invert(is_ascii))
    text = "\n".join(map(partial(unicodedata.normalize, "NFKC"), others.strings.to_pylist()))
    found = pa.array(_RUN.findall(_OPTIONAL.sub("", text.casefold())), pa.large_string())
    is_break = np.asarray(pc.equal(found, "\n"))
    runs = Pieces(found, others.owners[np.cumsum(is_break)]).where(~is_break)
    firsts = pc.utf8_slice_codeunits(runs.strings, 0, 1).dictionary_encode()
    kinds = np.array([_kind_of(letter, preferred) for letter in firsts.dictionary.to_pylist()])
    for kind in sorted(set(kinds.tolist())):
        yield kind, runs.where((kinds == kind)[firsts.indices.to_numpy()])


def grams(runs: Pieces, kind: str) -> Iterator[Pieces]:
    """Yield the n-grams. A run too short for any, or of an unknown script, also stands whole."""
    units, run = _units(runs.strings, with_marks=kind == "unspaced")
    too_short = np.bincount(run) < GRAM_SIZES[kind][0]
    yield runs.where(too_short | (kind == "unknown"))
    for size in GRAM_SIZES[kind]:
        count = max(len(units) - size + 1, 0)
        shifted = (units[shift : shift + count] for shift in range(size))
        joined = pc.binary_join_element_wise(*shifted, pa.scalar("", pa.large_string()))
        yield Pieces(joined, runs.owners[run[:count]]).where(run[:count] == run[size - 1 :])


def offsets_of(strings: pa.Array) -> Ints:
    """Return where each large string starts in the array's bytes, and where the last one ends."""
    return np.frombuffer(strings.buffers()[1], np.int64)[strings.offset :][: len(strings) + 1]


def _units(runs: pa.Array, with_marks: bool) -> Pieces:
    """Cut runs into single characters, or into characters with their marks, without copying."""
    edges, data = offsets_of(runs), runs.buffers()[2]

    def cut(starts: Ints) -> pa.Array:
        offsets = pa.py_buffer(np.append(starts, edges[-1]))
        return pa.LargeStringArray.from_buffers(len(starts), offsets, data)

    continues = np.frombuffer(data, np.uint8)[edges[0] : edges[-1]] >> 6 == 0b10  # in UTF-8
    starts = edges[0] + np.flatnonzero(~continues)
    if with_marks:
        is_mark = np.asarray(pc.match_substring_regex(cut(starts), r"\p{Mn}"))
        starts = np.union1d(starts[~is_mark], edges[:-1])
    sizes = np.diff(starts.searchsorted(edges))
    return Pieces(cut(starts), np.repeat(np.arange(len(runs)), sizes))


@cache
def _kind_of(letter: str, preferred: str) -> str:
    if found := _KIND.match(letter):
        return found.lastgroup
    script = unicodedata.name(letter, "").partition(" ")[0]
    if script == "LATIN" or not letter.isalpha():
        return preferred
    languages = _SCRIPT_LANGUAGES.get(script, ("unknown",))
    return preferred if preferred in languages else languages[0]
