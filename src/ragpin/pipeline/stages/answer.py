"""An answer to each query, from the context that was scored."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from ragpin.answers.cases import Answer, Case, refuse_if_many_failed
from ragpin.formats.jsonl import write_rows
from ragpin.formats.records import read_text
from ragpin.pipeline.files import load_rows, save_rows
from ragpin.pipeline.stage import File, Fingerprint, Inputs, Output, Outputs
from ragpin.pipeline.stages.code import home_of, identity_of, memory_of
from ragpin.pipeline.stages.labels import QUERIES
from ragpin.pipeline.stages.retrieve import RUN
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.paid_rows import stored_rows

ROWS = "evals/answers.jsonl"


class Answered(NamedTuple):
    cases: list[Case]
    absent: str
    """Why there are none, where that is not plain from the params."""


def _load_cases(paths: list[Path]) -> tuple[Answered, Fingerprint]:
    cases, header = load_rows(paths[0], Case)
    return Answered(cases, header["absent"]), header["inputs"]


def _save_cases(paths: list[Path], answered: Answered, fingerprint: Fingerprint) -> None:
    save_rows(paths[0], fingerprint, answered.cases, absent=answered.absent)


PAID_ANSWERS: Output[list[Answer]] = Output(
    [File(ROWS, "in Git and reused")], lambda paths, rows, _: write_rows(paths[0], rows)
)
CASES: Output[Answered] = Output([File("data/build/cases.jsonl")], _save_cases, _load_cases)


def run(inputs: Inputs) -> Outputs:
    cases, absent = unanswered(inputs)
    rows = answers_to(inputs, cases)
    problems = {row.id: row.problem for row in rows if row.problem}
    refuse_if_many_failed(problems, len(rows), "answers failed", bool(inputs.project.unreached))
    for case, row in zip(cases, rows, strict=True):
        case.answer = row.answer
    return {PAID_ANSWERS: rows, CASES: Answered(cases, absent)}


def unanswered(inputs: Inputs) -> Answered:
    """Return what the answerer is asked."""
    from ragpin.answers.contexts import contexts_of

    params, hits = inputs.project.params, inputs[RUN]
    if params.answer.kind == "none":
        return Answered([], "")
    if hits["start"].null_count and not params.answer.is_own:
        return Answered([], "hits are only document IDs")
    contexts = contexts_of(hits, inputs[SNAPSHOT].corpus, params.context)
    asked = (query for query in inputs[QUERIES] if query.wants_answer)
    return Answered([Case(query.id, query.text, contexts.get(query.id, [])) for query in asked], "")


def answers_to(inputs: Inputs, cases: list[Case]) -> list[Answer]:
    from ragpin.answers import answerers

    project, settings = inputs.project, inputs.project.params.answer
    may_reuse = settings.is_own and project.reuses_own_replies and not settings.is_live
    stored = stored_rows(project, ROWS, Answer) if may_reuse or settings.kind == "llm" else []
    source = source_of(inputs)
    if settings.is_own:
        home, memory = home_of(project, "answer"), memory_of(inputs, "answer")
        ask = partial(answerers.ask_own, settings, home, memory)
    elif settings.kind == "llm":
        ask = partial(answerers.ask_model, project.client("answer"), source)
    else:
        ask = partial(answerers.ask_extractor)
    keys = answerers.answer_keys(cases, settings, source)
    return answerers.answer_all(cases, keys, ask, stored)


def source_of(inputs: Inputs) -> str:
    """Return what the answers are made with: the prompt, or a hash of the team's code."""
    from ragpin.answers.answerers import DEFAULT_PROMPT, check_prompt

    project, settings = inputs.project, inputs.project.params.answer
    if settings.kind == "llm" and settings.prompt:
        return check_prompt(read_text(project.root / settings.prompt), settings.prompt)
    return identity_of(inputs, "answer") if settings.is_own else DEFAULT_PROMPT
