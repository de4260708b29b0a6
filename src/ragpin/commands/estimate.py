"""What the next `dvc repro` would ask of models."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ragpin.answers.answerers import answer_keys
from ragpin.answers.cases import Answer
from ragpin.models.client import Estimate
from ragpin.pipeline.lookups import keep_generated
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages import answer, judge, synth
from ragpin.project.paid_rows import stored_rows

# Stands in for an answer that has yet to be written.
_USUAL_ANSWER = "An answer that is still to come will be about as long as this one. " * 2


class Cost(NamedTuple):
    stage: str
    calls: int
    input_tokens: int
    max_calls: int


def estimate(runner: Runner) -> list[Cost]:
    """Ask no chat model or answerer, and leave out questions that are yet to come."""
    project, params, costs = runner.project, runner.project.params, []
    project.model_use = "estimated"

    def attempt(stage: str, work: Callable[[], Any]) -> Any:
        result, calls, tokens = None, 0, 0
        try:
            result = work()
        except Estimate as found:
            calls, tokens = found.calls, found.tokens
        if (settings := getattr(params, stage)).kind == "llm":
            costs.append(Cost(stage, calls, tokens, settings.max_calls))
        return result

    if params.synth.kind == "llm":
        attempt("synth", lambda: synth.run(runner))
    if "llm" not in (params.answer.kind, params.judge.kind):
        return costs
    keep_generated(runner)
    cases, _ = answer.unanswered(runner)
    rows = None
    if not params.answer.is_own:
        rows = attempt("answer", lambda: answer.answers_to(runner, cases))
    known = {row.key: row.answer for row in rows or stored_rows(project, answer.ROWS, Answer)}
    keys = answer_keys(cases, params.answer, answer.source_of(runner))
    for case, key in zip(cases, keys, strict=True):
        case.answer = known.get(key, _USUAL_ANSWER)
    if params.judge.kind == "llm":
        attempt("judge", lambda: judge.judgements_of(project, cases))
    return costs
