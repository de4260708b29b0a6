"""Keyword queries made without a model."""

import random
from typing import Any

import regex

from ragpin.corpus.readers import Corpus
from ragpin.synth.passages import Passage, by_hash, query_row
from ragpin.synth.settings import SynthSettings
from ragpin.text.markup import blank_markup
from ragpin.text.sentences import sentences
from ragpin.text.stopwords import STOPWORDS

GENERATOR = "offline/1"
LONGEST_QUOTE = 400
FEWEST_WORDS = 5
QUOTE_WORDS = 3
NEARBY_WORDS = 2

# Where a script has no spaces, a few characters stand for a word.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{2}"
    r"|(?:[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*){3,5}"
    r"|[\p{L}--\p{Han}\p{Hiragana}][[\p{L}\p{M}\p{N}]--\p{Han}\p{Hiragana}]+",
    regex.V1,
)


def generate(corpus: Corpus, settings: SynthSettings) -> list[dict[str, Any]]:
    """Up to `count` queries. Each depends on its own passage alone."""
    rows: dict[str, dict[str, Any]] = {}
    for passage in by_hash(corpus, settings.seed):
        if len(rows) >= settings.count:
            break
        if row := _ask(corpus[passage.doc_id], passage):
            rows.setdefault(row["query"], row)
    return sorted(rows.values(), key=lambda row: row["id"])


def _ask(text: str, passage: Passage) -> dict[str, Any] | None:
    """Some words of one sentence and some from around it, as a person half remembers it."""
    chance = random.Random(passage.hash)
    spans = [
        (start, min(end, start + LONGEST_QUOTE))
        for start, end in sentences(text, passage.start, passage.end)
    ]
    usable = [span for span in spans if len(_words(text[slice(*span)])) >= FEWEST_WORDS]
    if not usable:
        return None
    start, end = chance.choice(usable)
    inside = _words(text[start:end])
    every = _words(text[passage.start : passage.end])
    nearby = [word for word in every if word not in inside] or inside
    picked = {
        *chance.sample(inside, QUOTE_WORDS),
        *chance.sample(nearby, min(NEARBY_WORDS, len(nearby))),
    }
    query = " ".join(sorted(picked, key=[*every, *inside].index))
    return query_row(query, passage.doc_id, text[start:end].rstrip(), start, GENERATOR)


def _words(text: str) -> list[str]:
    words = _WORD.findall(blank_markup(text).lower())
    return list(dict.fromkeys(word for word in words if word not in STOPWORDS))
