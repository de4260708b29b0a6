"""Answering: by extraction, by a model, or by a team's own code."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import msgspec

from ragpin.answers.cases import Answer, Case
from ragpin.answers.claims import ABSTENTION
from ragpin.answers.settings import AnswerSettings
from ragpin.answers.support import Context
from ragpin.errors import UserError
from ragpin.external.settings import Request
from ragpin.llm.client import Client
from ragpin.llm.replies import Prompt, record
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
    settings: AnswerSettings,
    client: Callable[[], Client],
    stored: list[Answer],
    source: str,
    cwd: Path,
) -> list[Answer]:
    """`source` is the prompt, or a hash of the team's code. Rows that may have cost are reused."""
    keys = answer_keys(cases, settings, source)
    if settings.kind == "extractive":
        texts = map_in_processes(extract, cases, CASES_PER_SHARD, "Answering batches")
        return [Answer(VERSION, case.id, *it) for case, *it in zip(cases, keys, texts, strict=True)]
    rows = {row.key: row for row in stored}
    by_key = dict(zip(keys, cases, strict=True))
    new = {key: case for key, case in by_key.items() if key not in rows}
    if settings.kind == "llm":
        failed = {key: case for key, case in by_key.items() if key in rows and rows[key].problem}
        model = client()
        for batch, ask in ((new, model.ask), (failed, model.ask_again)):
            for key, reply in zip(
                batch, ask([_prompt(source, it) for it in batch.values()]), strict=True
            ):
                if reply:
                    rows[key] = Answer(
                        VERSION, "", key, reply.value.answer if reply.value else None, reply.problem
                    )
    elif new:
        rows |= {
            key: Answer(VERSION, "", key, it)
            for key, it in _own(new, settings, client(), cwd).items()
        }
    return [
        msgspec.structs.replace(rows[key], id=case.id)
        for case, key in zip(cases, keys, strict=True)
    ]


def answer_keys(cases: list[Case], settings: AnswerSettings, source: str) -> list[str]:
    made_with = digest([settings.identity, settings.target, settings.cmd, settings.url, source])
    return [digest([made_with, case.query, case.contexts]) for case in cases]


def extract(case: Case) -> str:
    """The sentences that share most with the question."""
    context = Context(case.contexts)
    if not context.sentences or context.overlap(case.query) < LEAST_OVERLAP:
        return ABSTENTION
    statements = (
        at for at in context.ranked(case.query) if not context.sentences[at].startswith("#")
    )
    chosen = sorted(islice(statements, EXTRACTED_SENTENCES))
    return "\n\n".join(context.sentences[at] for at in chosen) or ABSTENTION


def check_prompt(prompt: str, name: object) -> str:
    for placeholder in ("{query}", "{context}"):
        if placeholder not in prompt:
            raise UserError(f"{name} has no {placeholder}. Put it where that text belongs.")
    return prompt


def _prompt(template: str, case: Case) -> Prompt[_Answered]:
    values = {"query": case.query, "context": "\n\n".join(case.contexts)}
    filled = re.sub(r"\{(query|context)\}", lambda found: values[found[1]], template)
    return Prompt("Do as the user asks.", filled, record(answer={"type": "string"}), _Answered)


def _own(
    cases: dict[str, Case], settings: AnswerSettings, client: Client, cwd: Path
) -> dict[str, str]:
    """Answers are cached as they arrive, since the team's code may be paying for them."""
    from ragpin.external.calls import call_all

    answers = {key: it.decode() for key, it in client.cache.get(cases).items()}
    requests = {
        key: Request(
            f"The answerer failed on query {it.id} ({excerpt(it.query)!r})",
            {"query": it.query, "contexts": it.contexts},
            key=key,
        )
        for key, it in cases.items()
        if key not in answers
    }

    def read(request: Request, reply: object) -> str:
        answer = reply.get("answer") if isinstance(reply, dict) else reply
        if not isinstance(answer, str):
            raise UserError(
                f'it returned {excerpt(repr(reply))}. Return a string, or {{"answer": …}}.'
            )
        encoded = answer.encode(errors="replace")  # JSON can hold half a surrogate pair
        client.cache.put({request.key: encoded})
        return encoded.decode()

    return answers | dict(
        zip(requests, call_all(settings, list(requests.values()), read, cwd), strict=True)
    )
