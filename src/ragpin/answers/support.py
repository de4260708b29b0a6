"""Which part of a context bears on a claim, and the plain signs that the two disagree."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain

from ragpin.corpus.splitters import recursive
from ragpin.text.diff import negations
from ragpin.text.sentences import sentences
from ragpin.text.words import topic_words

EVIDENCE_CHARS = 900
LONGEST_SENTENCE = 450
# A claim restates a sentence when they share this much of the claim's words.
RESTATED = 0.8

_SMALL_NUMBERS = topic_words("zero one two three four five six seven eight nine ten eleven twelve")
_NUMBERING = re.compile(r"^\W*\d{1,2}[.)]\s|\[\d+\]|\b(?:passage|document|step) \d+", re.IGNORECASE)


class Context:
    """The sentences of a query's contexts, each with its topic words."""

    def __init__(self, passages: list[str]) -> None:
        parts = [part for passage in passages for part in _sentences_of(passage)]
        self.sentences = [sentence for sentence, _ in parts]
        self.words = [words for _, words in parts]
        self.frequency = Counter(chain.from_iterable(self.words))

    def ranked(self, text: str) -> list[int]:
        """Return the sentences' rows by the words shared with `text`. Rare words count most."""
        wanted = set(topic_words(text))
        shared = (wanted & words for words in self.words)
        # The terms are sorted, since the order of a set would change a sum's last digits.
        scores = [sum(sorted(self.frequency[word] ** -0.5 for word in words)) for words in shared]
        return sorted(range(len(scores)), key=lambda row: -scores[row])

    def evidence(self, claim: str) -> str:
        """Return the closest sentences in their own order, as many as a small model reads well."""
        chosen, room = [], EVIDENCE_CHARS
        for row in self.ranked(claim):
            room -= len(self.sentences[row])
            if room < 0:
                break
            chosen.append(row)
        return " ".join(self.sentences[row] for row in sorted(chosen))

    def overlap(self, text: str) -> float:
        """Return the share of the text's topic words that the context has."""
        words = topic_words(text)
        return sum(word in self.frequency for word in words) / len(words) if words else 1.0

    def contradiction(self, claim: str, query: str) -> str:
        """Say how the claim plainly differs from the context, or return an empty string."""
        if numbers := self._foreign_numbers(claim, query):
            return f"{numbers[0]} is not in the context"
        return "a negation differs from the context" if self._flips_negation(claim) else ""

    def _foreign_numbers(self, claim: str, query: str) -> list[str]:
        """Return the claim's numbers that neither the context nor the question has."""
        known = {_digits(word) for word in (*self.frequency, *topic_words(query))}
        known |= {str(value) for value, name in enumerate(_SMALL_NUMBERS) if name in self.frequency}
        numbers = [word for word in topic_words(_NUMBERING.sub("", claim)) if word[0].isdigit()]
        return [number for number in numbers if _digits(number) not in known]

    def _flips_negation(self, claim: str) -> bool:
        """Tell whether the claim restates sentences, but adds or drops their negation."""
        negated = bool(negations(claim))
        words = set(topic_words(claim)) - set(topic_words(" ".join(negations(claim))))
        restated = [
            sentence
            for sentence, own in zip(self.sentences, self.words, strict=True)
            if len(words) >= 2
            and len(words & own) >= RESTATED * len(words)
            and (negated or len(words & own) >= RESTATED * len(own))
        ]
        return bool(restated) and all(bool(negations(text)) != negated for text in restated)


@lru_cache(maxsize=20_000)  # many queries find the same chunk
def _sentences_of(passage: str) -> list[tuple[str, frozenset[str]]]:
    whole = (passage[start:end] for start, end in sentences(passage))
    pieces = (
        text[first:last] for text in whole for first, last in recursive(text, LONGEST_SENTENCE, 0)
    )
    return [(" ".join(piece.split()), frozenset(topic_words(piece))) for piece in pieces]


def _digits(word: str) -> str:
    return re.sub(r",|\.0+$", "", word)
