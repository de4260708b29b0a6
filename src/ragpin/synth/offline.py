"""Questions made without a model, from words that a person who lacks the answer might use."""

from random import Random
from typing import Any, NamedTuple

import regex
from xxhash import xxh3_64_intdigest

from ragpin.corpus.readers import Corpus
from ragpin.synth.passages import Passage, by_hash, query_row
from ragpin.synth.settings import SynthSettings
from ragpin.text.markup import blank_markup
from ragpin.text.sentences import sentences
from ragpin.text.stopwords import STOPWORDS
from ragpin.text.words import KEYWORD

GENERATOR = "offline/1"
# These count words other than stop words. Each query draws from the tuples, so difficulty varies.
FEWEST_WORDS = 5
ANSWER_WORDS = (2, 3, 5, 8, 12)
SENTENCE_WORDS = (1, 2, 2, 3, 3, 4, 5, 6)
NEARBY_WORDS = (0, 1, 1, 2)
TITLE_WORDS = (0, 0, 0, 1)
# These count characters. A word that recurs within TOPIC_REACH of the answer tells the topic.
LONGEST_TITLE, NEARBY_REACH, TOPIC_REACH = 150, 500, 5000
# English has one of its commonest words within this many characters, on average.
ENGLISH_SPACING = 300
# The first two are shares of the queries. The last is the share of words that change their ending.
CONTEXT_FIRST, LOWER_CASE, INFLECTED = 0.3, 0.5, 0.5
OTHER_ENDING = {"ies": "y", "ing": "ed", "ed": "ing", "s": ""}
OPENINGS = (
    *("What is", "What are", "What was", "Which", "How does", "Why is", "When did", "Where are"),
    *("How many", "What kind of", "What happens to", "What is the role of"),
    *("What is the reason for", "What is an example of"),
)

_ENGLISH = regex.compile(r"\b(?:the|and|with|that|this|from)\b", regex.IGNORECASE)
_ENDING = regex.compile(r"(?<=[a-z]{4})(?:ies|ing|ed|(?<![isu])s)$")


class Word(NamedTuple):
    start: int
    text: str
    key: str
    lead: list[str]
    """The stop words just before it give a query the length of a question."""


def generate(corpus: Corpus, settings: SynthSettings) -> list[dict[str, Any]]:
    """Return up to `settings.count` queries. Each depends on its own document alone."""
    rows: dict[str, dict[str, Any]] = {}
    for passage in by_hash(corpus, settings.seed):
        if len(rows) >= settings.count:
            break
        if row := _ask(corpus[passage.doc_id], passage):
            rows.setdefault(row["query"], row)
    return sorted(rows.values(), key=lambda row: row["id"])


def _ask(text: str, passage: Passage) -> dict[str, Any] | None:
    """Return a query about the passage, if it has a sentence that is long enough.

    A part of that sentence is the answer. The query is made of other words: from the rest of the
    sentence, from nearby, and from the title.
    """
    chance = Random(passage.hash)
    spans = list(sentences(text, passage.start, passage.end))
    chance.shuffle(spans)
    candidates = (_words(text, *span) for span in spans)
    sentence = next((words for words in candidates if len(words) >= FEWEST_WORDS), None)
    if not sentence:
        return None
    size = min(chance.choice(ANSWER_WORDS), len(sentence) // 2)
    answer = sentence[chance.randint(0, len(sentence) - size) :][:size]
    start, end = answer[0].start, answer[-1].start + len(answer[-1].text)
    topic = text[max(start - TOPIC_REACH, 0) : end + TOPIC_REACH].lower()
    seen = {word.key for word in answer}
    english = len(_ENGLISH.findall(topic)) * ENGLISH_SPACING > len(topic)

    def order(key: str) -> int:  # by hash, so that an edit nearby seldom changes the choice
        # With no stop list, the words that recur are grammar, and the long ones tell the topic.
        weight = (topic.count(f" {key}") + 1) ** 2 if english else len(key) ** 4
        return xxh3_64_intdigest(key.encode(), passage.hash) // weight

    def pick(words: list[Word], count: int) -> list[Word]:
        fresh = {word.key: word for word in words if not (word.key in seen or word.key.isdigit())}
        seen.update(fresh)
        return sorted(fresh[key] for key in sorted(fresh, key=order)[:count])

    asked, context = pick(sentence, chance.choice(SENTENCE_WORDS)), []
    if not asked:
        return None
    if count := chance.choice(NEARBY_WORDS):  # the outermost words may be cut in two
        context += pick(_words(text, max(start - NEARBY_REACH, 0), end + NEARBY_REACH)[1:-1], count)
    if count := chance.choice(TITLE_WORDS):
        context += pick(_words(text[:LONGEST_TITLE].partition("\n")[0], 0, LONGEST_TITLE), count)
    asked = context + asked if chance.random() < CONTEXT_FIRST else asked + context
    query = _worded(asked, chance, english)
    return query_row(query, passage.doc_id, text[start:end], start, GENERATOR)


def _worded(words: list[Word], chance: Random, english: bool) -> str:
    """Return a question in English, and keywords in other languages."""
    lower, parts = chance.random() < LOWER_CASE, [chance.choice(OPENINGS)]
    for position, word in enumerate(words):
        other = _ENDING.sub(lambda ending: OTHER_ENDING[ending[0]], word.text)
        if position:
            parts += word.lead
        parts.append(other if chance.random() < INFLECTED else word.text)
    query = " ".join(parts) + "?" if english else " ".join(word.text for word in words)
    return query.lower() if lower else query


def _words(text: str, start: int, end: int) -> list[Word]:
    words, lead = [], []
    for found in KEYWORD.finditer(blank_markup(text[start:end])):
        if (lower := found[0].lower()) in STOPWORDS:
            lead.append(lower)
        else:
            words.append(Word(start + found.start(), found[0], lower.removesuffix("s"), lead))
            lead = []
    return words
