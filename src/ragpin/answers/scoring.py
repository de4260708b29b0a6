"""The measures of one answer."""

from collections import Counter
from functools import lru_cache

from ragpin.answers.cases import Case, Judgement
from ragpin.answers.claims import claims
from ragpin.measures.results import DECIMALS, QueryResult
from ragpin.measures.truth import Truth
from ragpin.shards import map_in_processes
from ragpin.text.digest import digest
from ragpin.text.phrases import contains, simplify
from ragpin.text.words import topic_words, words

ANSWERS_PER_SHARD = 1000
_ARTICLES = ("a", "an", "the")

Scored = tuple[Case, Truth, Judgement | None]


def answer_results(scored: list[Scored]) -> list[QueryResult]:
    return map_in_processes(_answer_result, scored, ANSWERS_PER_SHARD, "Scoring batches")


def _answer_result(scored: Scored) -> QueryResult:
    """Return a query's result. It has no measures where the answerer failed."""
    case, truth, judgement = scored
    measures = {} if case.answer is None else answer_measures(case, truth, judgement)
    expected = {"answer.must_contain": truth.must_contain, "answer.f1": truth.reference}
    return QueryResult(
        case.id,
        truth.identity,
        {name: round(value, DECIMALS) for name, value in sorted(measures.items())},
        truth.tags,
        truth.generated,
        basis={name: digest(value)[:8] for name, value in expected.items() if name in measures},
    )


def answer_measures(
    case: Case, truth: Truth | None, judgement: Judgement | None
) -> dict[str, float]:
    """Return the measures that this answer defines, given what is known of its query."""
    answer = case.answer or ""
    stated, measures = claims(answer), {}
    if truth and truth.unanswerable:
        measures["abstention"] = float(not stated)
    else:
        measures["answered"] = float(bool(stated))
    if stated and (said := topic_words(" ".join(stated))):
        measures["overlap"] = _overlap(said, stated, case.contexts)
    if truth and truth.must_contain:
        simplified = simplify(answer)
        has_all = all(contains(simplified, phrase) for phrase in truth.must_contain)
        measures["must_contain"] = float(has_all)
    if truth and truth.reference and not truth.unanswerable:
        measures["f1"] = f1(answer, truth.reference)
    if judgement:
        measures |= {name: judged.score for name, judged in judgement.scores.items()}
    return {f"answer.{name}": value for name, value in measures.items()}


def _overlap(said: list[str], stated: list[str], contexts: list[str]) -> float:
    """Return the share of the answer's words that the contexts have.

    The likeliest contexts are read first, and the rest only while words are missing.
    """
    missing = set(said)
    for text in sorted(contexts, key=lambda text: not any(claim[:24] in text for claim in stated)):
        missing = missing - _vocabulary(text)
        if not missing:
            break
    return sum(word not in missing for word in said) / len(said)


@lru_cache(maxsize=5000)
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(topic_words(text))


def f1(answer: str, reference: str) -> float:
    """Return the F1 over words, without English articles, as for SQuAD."""
    ours = Counter(word for word in words(answer) if word not in _ARTICLES)
    theirs = Counter(word for word in words(reference) if word not in _ARTICLES)
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total()) if ours or theirs else 1.0
