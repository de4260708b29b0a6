"""The measures of each answer, with those of a judge if there is one."""

from ragpin.answers.cases import Case, Judgement, refuse_if_many_failed
from ragpin.formats.jsonl import write_rows
from ragpin.measures.results import Results
from ragpin.pipeline.files import results_output
from ragpin.pipeline.stage import File, Inputs, Output, Outputs
from ragpin.pipeline.stages.answer import CASES
from ragpin.pipeline.stages.labels import LABELS
from ragpin.progress import log
from ragpin.project.layout import Project
from ragpin.project.paid_rows import stored_rows

ROWS = "evals/verdicts.jsonl"

JUDGEMENTS: Output[list[Judgement]] = Output(
    [File(ROWS, "in Git and reused")],
    lambda paths, judgements, _: write_rows(paths[0], map(Judgement.row, judgements)),
)
ANSWER_RESULTS = results_output("answers")


def run(inputs: Inputs) -> Outputs:
    from ragpin.answers.scoring import answer_results

    cases, absent = inputs[CASES]
    answered = [case for case in cases if case.answer is not None]
    judged = {row.id: row for row in judgements_of(inputs.project, answered)}
    problems = {case.id: "there is no answer" for case in cases if case.answer is None}
    problems |= {row.id: row.problem for row in judged.values() if row.problem}
    abstained = sum(row.abstained for row in judged.values())
    refuse_if_many_failed(
        problems, len(cases) - abstained, "answers are unscored", bool(inputs.project.unreached)
    )
    truths = {truth.id: truth for truth in inputs[LABELS].truths}
    scored = [(case, truths[case.id], judged.get(case.id)) for case in cases if case.id in truths]
    results = Results(
        {},
        absent={"answer": absent} if absent else {},
        counts={"unscored": len(problems)} | ({"abstained": abstained} if judged else {}),
        queries=answer_results(scored),
    )
    return {JUDGEMENTS: list(judged.values()), ANSWER_RESULTS: results}


def judgements_of(project: Project, cases: list[Case]) -> list[Judgement]:
    if project.params.judge.kind == "none":
        return []
    from ragpin.answers.judges import judge_all

    for warning in project.params.self_judging():
        log.warning("%s", warning)
    return judge_all(cases, project.client("judge"), stored_rows(project, ROWS, Judgement))
