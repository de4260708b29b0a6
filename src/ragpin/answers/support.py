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
    def __init__(self, passages: list[str]) -> None:
        parts = [part for passage in passages for part in _sentences_of(passage)]
        self.sentences = [sentence for sentence, _ in parts]
        self.words = [words for _, words in parts]
        self.frequency = Counter(chain.from_iterable(self.words))

    def ranked(self, text: str) -> list[int]:
        """Its sentences by the words that they share with `text`, rare ones counting most."""
        wanted = set(topic_words(text))
        scores = [
            sum(sorted(self.frequency[it] ** -0.5 for it in wanted & words)) for words in self.words
        ]
        return sorted(range(len(scores)), key=lambda at: -scores[at])

    def evidence(self, claim: str) -> str:
        """As much as a small model reads well, in the context's own order."""
        chosen, room = [], EVIDENCE_CHARS
        for at in self.ranked(claim):
            if (room := room - len(self.sentences[at])) < 0:
                break
            chosen.append(at)
        return " ".join(self.sentences[at] for at in sorted(chosen))

    def overlap(self, text: str) -> float:
        words = topic_words(text)
        return sum(word in self.frequency for word in words) / len(words) if words else 1.0

    def foreign_numbers(self, claim: str, query: str) -> list[str]:
        """Numbers that neither the context nor the question has."""
        known = {_digits(word) for word in (*self.frequency, *topic_words(query))}
        known |= {str(value) for value, name in enumerate(_SMALL_NUMBERS) if name in self.frequency}
        numbers = [word for word in topic_words(_NUMBERING.sub("", claim)) if word[0].isdigit()]
        return [number for number in numbers if _digits(number) not in known]

    def flips(self, claim: str) -> bool:
        """Whether it restates sentences, but adds or drops their negation."""
        words = set(topic_words(claim)) - set(topic_words(" ".join(negations(claim))))
        restated = [
            sentence
            for sentence, own in zip(self.sentences, self.words, strict=True)
            if len(words) >= 2
            and len(words & own) >= RESTATED * len(words)
            and (negations(claim) or len(words & own) >= RESTATED * len(own))
        ]
        return bool(restated) and all(
            bool(negations(it)) != bool(negations(claim)) for it in restated
        )


@lru_cache(maxsize=20_000)  # many queries find the same chunk
def _sentences_of(passage: str) -> list[tuple[str, frozenset[str]]]:
    whole = (passage[start:end] for start, end in sentences(passage))
    pieces = (
        text[first:last] for text in whole for first, last in recursive(text, LONGEST_SENTENCE, 0)
    )
    return [(" ".join(piece.split()), frozenset(topic_words(piece))) for piece in pieces]


def _digits(word: str) -> str:
    return re.sub(r",|\.0+$", "", word)
