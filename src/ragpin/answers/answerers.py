"""Answering: by extraction, by a model, or by a team's own code."""

import re
from collections.abc import Callable
from itertools import islice

import msgspec

from ragpin.adapters.asking import ask_all
from ragpin.adapters.requests import Home, Memory, Request
from ragpin.answers.cases import Answer, Case
from ragpin.answers.claims import ABSTENTION
from ragpin.answers.settings import AnswerSettings
from ragpin.answers.support import Context
from ragpin.calls.pool import Unusable
from ragpin.errors import UserError
from ragpin.models.client import Client
from ragpin.models.replies import Prompt, record
from ragpin.models.reuse import reuse_or_ask
from ragpin.shards import map_in_processes
from ragpin.text.digest import digest
from ragpin.text.wording import excerpt

VERSION = 1
CASES_PER_SHARD = 500
EXTRACTED_SENTENCES = 2
# With fewer of the question's words in the whole context, the extractive answerer declines.
LEAST_OVERLAP = 0.3

DEFAULT_PROMPT = f"""\
Answer the question from the context alone, in a sentence or two. If the context does not have the \
answer, answer exactly: {ABSTENTION}

Context:
{{context}}

Question: {{query}}"""


class _Answered(msgspec.Struct):
    answer: str


def answer_all(
    cases: list[Case],
    keys: list[str],
    ask: Callable[[list[Case]], list[Answer]],
    stored: list[Answer],
) -> list[Answer]:
    """Return a row for each case, from `stored` where one has its key."""
    wanted = dict(zip(keys, cases, strict=True))
    rows = reuse_or_ask(wanted, {row.key: row for row in stored}, ask)
    return [
        msgspec.structs.replace(rows[key], id=case.id, key=key)
        for case, key in zip(cases, keys, strict=True)
    ]


def answer_keys(cases: list[Case], settings: AnswerSettings, source: str) -> list[str]:
    """Hash all that each answer is made from. `source` is the prompt, or a hash of the code."""
    made_with = digest([settings.identity, settings.target, settings.cmd, settings.url, source])
    return [digest([made_with, case.query, case.contexts]) for case in cases]


def ask_extractor(cases: list[Case]) -> list[Answer]:
    texts = map_in_processes(extract, cases, CASES_PER_SHARD, "Answering batches")
    return [Answer(VERSION, "", "", text) for text in texts]


def ask_model(client: Client, template: str, cases: list[Case]) -> list[Answer]:
    return [
        Answer(VERSION, "", "", problem=reply.problem)
        if isinstance(reply, Unusable)
        else Answer(VERSION, "", "", reply.answer)
        for reply in client.ask([_prompt(template, case) for case in cases])
    ]


def ask_own(
    settings: AnswerSettings, home: Home, memory: Memory | None, cases: list[Case]
) -> list[Answer]:
    """Ask a team's own function, command or server for each answer."""
    requests = [
        Request(
            f"The answerer failed on query {case.id} ({excerpt(case.query)!r})",
            {"query": case.query, "contexts": case.contexts},
        )
        for case in cases
    ]
    return ask_all(settings, requests, _own_answer, home, memory)


def extract(case: Case) -> str:
    """Return the context's sentences that share most words with the question, headings apart."""
    context = Context(case.contexts)
    if not context.sentences or context.overlap(case.query) < LEAST_OVERLAP:
        return ABSTENTION
    ranked = context.ranked(case.query)
    statements = (row for row in ranked if not context.sentences[row].startswith("#"))
    chosen = sorted(islice(statements, EXTRACTED_SENTENCES))
    return "\n\n".join(context.sentences[row] for row in chosen) or ABSTENTION


def check_prompt(prompt: str, name: object) -> str:
    """Return the prompt, provided that it has both placeholders."""
    for placeholder in ("{query}", "{context}"):
        if placeholder not in prompt:
            raise UserError(f"{name} has no {placeholder}. Put it where that text belongs.")
    return prompt


def _prompt(template: str, case: Case) -> Prompt[_Answered]:
    values = {"query": case.query, "context": "\n\n".join(case.contexts)}
    filled = re.sub(r"\{(query|context)\}", lambda found: values[found[1]], template)
    return Prompt("Do as the user asks.", filled, record(answer={"type": "string"}), _Answered)


def _own_answer(reply: object) -> Answer:
    answer = reply.get("answer") if isinstance(reply, dict) else reply
    if not isinstance(answer, str):
        raise UserError(f'it returned {excerpt(repr(reply))}. Return a string, or {{"answer": …}}.')
    # JSON can hold half a surrogate pair, which UTF-8 cannot.
    return Answer(VERSION, "", "", answer.encode(errors="replace").decode())
