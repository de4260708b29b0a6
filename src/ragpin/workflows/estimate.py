"""What the next `dvc repro` would ask of models."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ragpin.answers.cases import Verdict
from ragpin.answers.judges import judge_all
from ragpin.llm.client import Estimate
from ragpin.project.rows import read_kept
from ragpin.synth import questions
from ragpin.workflows.answering import answers_for, cases_of, kept_answers
from ragpin.workflows.workspace import Workspace

# Stands in for an answer that has yet to be written.
_USUAL_ANSWER = "An answer that is still to come will be about as long as this one. " * 2


class Cost(NamedTuple):
    stage: str
    calls: int
    input_tokens: int
    max_calls: int


def estimate(workspace: Workspace) -> list[Cost]:
    """It asks no chat model or answerer, and leaves out questions that are yet to come."""
    project, params, costs = workspace.project, workspace.project.params, []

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
        stored = read_kept(project.synthetic, dict)
        client = project.client("synth", estimating=True)
        attempt("synth", lambda: questions.generate(workspace.corpus, params.synth, client, stored))
    if "llm" not in (params.answer.kind, params.judge.kind):
        return costs
    asked = workspace.labelled + [query for query in workspace.generated if query.reference_answer]
    texts = {query.id: query.text for query in asked}
    cases, _ = cases_of(project, texts, workspace.run_for(texts), workspace.corpus)
    rows = (
        None
        if params.answer.is_own
        else attempt("answer", lambda: answers_for(project, cases, True))
    )
    for case, row in zip(cases, rows or kept_answers(project, cases), strict=True):
        case.answer = row.answer if row else _USUAL_ANSWER
    if params.judge.kind == "llm":
        verdicts = read_kept(project.verdicts, Verdict)
        attempt(
            "judge",
            lambda: judge_all(cases, params.judge, lambda: project.client("judge", True), verdicts),
        )
    return costs
