"""A judge on the CPU.

A claim's faithfulness blends a small model's probability that the context entails it with the share
of its words that the context has. Relevance is the cosine of question and answer.
"""

from typing import NamedTuple

import numpy as np

from ragpin.answers.cases import GOOD, Case, Score
from ragpin.answers.claims import claims
from ragpin.answers.support import Context
from ragpin.errors import needs_extra
from ragpin.formats.cache import Cache
from ragpin.models.embedding import Embedder
from ragpin.models.encoder_settings import EmbeddingSettings
from ragpin.models.hub import model_folder
from ragpin.progress import track
from ragpin.text.digest import digest
from ragpin.text.wording import excerpt
from ragpin.text.words import words

DEFAULT_MODEL = "google/flan-t5-base"
# The rest of a claim's score is the share of its words that the context has.
MODEL_WEIGHT = 0.3
# This share of the score is left after a number that the context lacks, or a flipped negation.
CONTRADICTED = 0.3
# An answer of fewer words, such as "90 days", says nothing without its question.
SHORT_ANSWER = 5
# Relevance rises from 0 to 1 between these cosines of question and answer.
OFF_TOPIC, ON_TOPIC = 0.1, 0.4

_QUESTION = '{evidence}\n\nBased on the paragraph above, can we conclude that "{claim}"? Yes or no?'


class Claim(NamedTuple):
    text: str
    entailment: float
    overlap: float
    contradiction: str

    def score(self, model_weight: float = MODEL_WEIGHT) -> float:
        blend = model_weight * self.entailment + (1 - model_weight) * self.overlap
        return blend * (CONTRADICTED if self.contradiction else 1)


def judge_locally(cases: list[Case], model: str | None, cache: Cache) -> list[dict[str, Score]]:
    """Return each case's scores, by the name of their measure."""
    weighed = zip(weigh_claims(cases, model, cache), _relevance(cases, cache), strict=True)
    return [{"faithfulness": faithfulness(found), "relevance": score} for found, score in weighed]


def weigh_claims(cases: list[Case], model: str | None, cache: Cache) -> list[list[Claim]]:
    """Return the claims of each answer, with what speaks for and against them."""
    entailment, weighed = _Entailment(model or DEFAULT_MODEL, cache), []
    for case in track(cases, "Judging answers", len(cases)):
        context, found = Context(case.contexts), []
        is_short = len(words(case.answer or "")) < SHORT_ANSWER
        for claim in claims(case.answer or ""):
            stated = f"the answer to '{case.query}' is {claim}" if is_short else claim
            probability = entailment.probability(context.evidence(stated), stated)
            contradiction = context.contradiction(claim, case.query)
            found.append(Claim(claim, probability, context.overlap(claim), contradiction))
        weighed.append(found)
    return weighed


def faithfulness(found: list[Claim], model_weight: float = MODEL_WEIGHT) -> Score:
    """Return the mean score of the claims, in which longer ones count for more."""
    scores = [claim.score(model_weight) for claim in found]
    mean = np.average(scores, weights=[len(claim.text) for claim in found])
    worst, reason = min(found, key=Claim.score), "Every claim has support."
    if worst.score() < GOOD:
        why = worst.contradiction or "the context gives it little support"
        reason = f"“{excerpt(worst.text, 160)}”: {why}."
    return Score(round(float(mean), 4), reason)


def _relevance(cases: list[Case], cache: Cache) -> list[Score]:
    """Score each answer's topic. This sees an answer that is off the topic, and nothing finer."""
    embedder, scores = Embedder(EmbeddingSettings(), cache), []
    questions, _ = embedder.embed([case.query for case in cases])
    answers, _ = embedder.embed([_full_answer(case) for case in cases])
    for cosine in (questions * answers).sum(axis=1).tolist():
        score = min(max((cosine - OFF_TOPIC) / (ON_TOPIC - OFF_TOPIC), 0), 1)
        scores.append(Score(round(score, 4), f"Its cosine to the question is {cosine:.2f}."))
    return scores


def _full_answer(case: Case) -> str:
    """Return the answer, or for a short one the sentence of the context that it comes from."""
    answer, context = case.answer or "", Context(case.contexts)
    if len(words(answer)) < SHORT_ANSWER and context.sentences and context.overlap(answer):
        return context.sentences[context.ranked(answer)[0]]
    return answer


class _Entailment:
    """Asks a sequence-to-sequence model whether a claim follows, and weighs "yes" against "no"."""

    def __init__(self, name: str, cache: Cache) -> None:
        with needs_extra("judge"):
            import transformers
        self.cache = cache
        folder = model_folder(name, None, ["*.json", "*.model", "*.safetensors"], "*.safetensors")
        self.name = f"{name}@{folder.name}"
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
        self.yes, self.no = self._first_tokens("yes", "Yes"), self._first_tokens("no", "No")

    def _first_tokens(self, *spellings: str) -> list[int]:
        return [self.tokenizer(word, add_special_tokens=False).input_ids[0] for word in spellings]

    def probability(self, evidence: str, claim: str) -> float:
        import torch

        if not evidence:
            return 0.0
        question = _QUESTION.format(evidence=evidence, claim=excerpt(claim, 900))
        key = digest([self.name, question])
        if cached := self.cache.get([key]):
            return float(cached[key])
        start = torch.tensor([[self.model.config.decoder_start_token_id]])
        with torch.inference_mode():
            tokens = self.tokenizer(question, return_tensors="pt")
            logits = self.model(**tokens, decoder_input_ids=start).logits[0, 0]
            log_odds = logits[self.yes].logsumexp(0) - logits[self.no].logsumexp(0)
            probability = float(torch.sigmoid(log_odds))
        self.cache.put({key: str(probability).encode()})
        return probability
