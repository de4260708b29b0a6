"""A judge on the CPU: a small model's belief in each claim, beside the plain signs."""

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
# What is left of it after a foreign number or a flipped negation.
CONTRADICTED = 0.3
# An answer of fewer words, such as "90 days", says nothing without its question.
SHORT_ANSWER = 5
# Cosines of question and answer from plainly off-topic to plainly on it.
OFF_TOPIC, ON_TOPIC = 0.1, 0.4

_QUESTION = '{evidence}\n\nBased on the paragraph above, can we conclude that "{claim}"? Yes or no?'


class Claim(NamedTuple):
    text: str
    belief: float
    overlap: float
    contradiction: str

    def score(self, model_weight: float = MODEL_WEIGHT) -> float:
        blend = model_weight * self.belief + (1 - model_weight) * self.overlap
        return blend * (CONTRADICTED if self.contradiction else 1)


def judge_locally(cases: list[Case], model: str | None, cache: Cache) -> list[dict[str, Score]]:
    """Return each case's scores, by the name of their measure."""
    weighed = zip(weigh_claims(cases, model, cache), _relevance(cases, cache), strict=True)
    return [{"faithfulness": faithfulness(found), "relevance": score} for found, score in weighed]


def weigh_claims(cases: list[Case], model: str | None, cache: Cache) -> list[list[Claim]]:
    believer, weighed = _Believer(model or DEFAULT_MODEL, cache), []
    for case in track(cases, "Judging answers", len(cases)):
        context, found = Context(case.contexts), []
        for claim in claims(case.answer or ""):
            is_short = len(words(case.answer or "")) < SHORT_ANSWER
            stated = f"the answer to '{case.query}' is {claim}" if is_short else claim
            belief = believer.belief(context.evidence(stated), stated)
            numbers = context.foreign_numbers(claim, case.query)
            flaw = f"{numbers[0]} is not in the context" if numbers else ""
            flaw = flaw or "a negation differs from the context" * context.flips(claim)
            found.append(Claim(claim, belief, context.overlap(claim), flaw))
        weighed.append(found)
    return weighed


def faithfulness(found: list[Claim], model_weight: float = MODEL_WEIGHT) -> Score:
    """The claims' mean, in which longer ones count for more."""
    score = np.average(
        [it.score(model_weight) for it in found], weights=[len(it.text) for it in found]
    )
    worst = min(found, key=Claim.score)
    why = worst.contradiction or "the context gives it little support"
    reason = (
        f"“{excerpt(worst.text, 160)}”: {why}."
        if worst.score() < GOOD
        else "Every claim has support."
    )
    return Score(round(float(score), 4), reason)


def _relevance(cases: list[Case], cache: Cache) -> list[Score]:
    """Sees an answer that is off the topic, and nothing finer."""

    def in_context(case: Case) -> str:
        answer, context = case.answer or "", Context(case.contexts)
        if (
            len(words(answer)) >= SHORT_ANSWER
            or not context.sentences
            or not context.overlap(answer)
        ):
            return answer
        return context.sentences[context.ranked(answer)[0]]

    embedder = Embedder(EmbeddingSettings(), cache)
    asked, answered = (
        embedder.embed(it)[0] for it in ([c.query for c in cases], list(map(in_context, cases)))
    )
    return [
        Score(
            round(min(max((it - OFF_TOPIC) / (ON_TOPIC - OFF_TOPIC), 0), 1), 4),
            f"Its cosine to the question is {it:.2f}.",
        )
        for it in (asked * answered).sum(axis=1).tolist()
    ]


class _Believer:
    """A sequence-to-sequence model's probability of "yes" against "no"."""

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
        self.yes, self.no = (
            [
                self.tokenizer(it, add_special_tokens=False).input_ids[0]
                for it in (word, word.title())
            ]
            for word in ("yes", "no")
        )

    def belief(self, evidence: str, claim: str) -> float:
        import torch

        if not evidence:
            return 0.0
        question = _QUESTION.format(evidence=evidence, claim=excerpt(claim, 900))
        if cached := self.cache.get([key := digest([self.name, question])]):
            return float(cached[key])
        start = torch.tensor([[self.model.config.decoder_start_token_id]])
        with torch.inference_mode():
            logits = self.model(
                **self.tokenizer(question, return_tensors="pt"), decoder_input_ids=start
            ).logits[0, 0]
            belief = float(
                torch.sigmoid(logits[self.yes].logsumexp(0) - logits[self.no].logsumexp(0))
            )
        self.cache.put({key: str(belief).encode()})
        return belief
