"""The stages from a run to the measures of its answers."""

from ragpin.progress import log
from ragpin.project import build, fingerprint
from ragpin.project.dependencies import declare
from ragpin.project.layout import Project
from ragpin.project.rows import read_kept, write_kept


def answer(project: Project) -> None:
    from ragpin.answers.cases import refuse_if_many_failed
    from ragpin.workflows.answering import answers_for, cases_of

    declare(project, "answer")
    queries, header = build.read_rows(project.queries, tuple[str, str, bool])
    corpus, corpus_inputs = build.read_snapshot(project.snapshot)
    run, run_inputs = build.read_table(project.run, ["query_id", "doc_id", "start", "end"])
    upstream = fingerprint.merge(
        header["inputs"], corpus_inputs, run_inputs, fingerprint.section(project, "context")
    )
    cases, absent = cases_of(
        project, {name: text for name, text, wanted in queries if wanted}, run, corpus
    )
    rows = answers_for(project, cases)
    refuse_if_many_failed(
        {it.id: it.problem for it in rows if it.problem}, len(rows), "answers failed"
    )
    write_kept(project.answers, rows)
    for case, row in zip(cases, rows, strict=True):
        case.answer = row.answer
    build.write_rows(
        project.cases, fingerprint.after(project, "answer", upstream), cases, absent=absent
    )


def judge(project: Project) -> None:
    from ragpin.answers.cases import Case, Verdict, refuse_if_many_failed
    from ragpin.answers.judges import judge_all
    from ragpin.answers.scoring import answer_results
    from ragpin.measures.results import Results
    from ragpin.measures.truth import Truth
    from ragpin.project.results import write_results

    cases, header = build.read_rows(project.cases, Case)
    truths, labels_header = build.read_rows(project.labels, Truth)
    inputs = fingerprint.merge(
        header["inputs"], labels_header["inputs"], fingerprint.judge(project)
    )
    answered, verdicts = [case for case in cases if case.answer is not None], {}
    if (settings := project.params.judge).kind != "none":
        for warning in project.params.self_judging():
            log.warning("%s", warning)
        stored = read_kept(project.verdicts, Verdict)
        verdicts = {
            it.id: it
            for it in judge_all(answered, settings, lambda: project.client("judge"), stored)
        }
    problems = {case.id: "there is no answer" for case in cases if case.answer is None}
    problems |= {name: it.problem for name, it in verdicts.items() if it.problem}
    abstained = sum(verdict.abstained for verdict in verdicts.values())
    refuse_if_many_failed(problems, len(cases) - abstained, "answers are unscored")
    write_kept(project.verdicts, verdicts.values())
    by_id = {truth.id: truth for truth in truths}
    results = answer_results(
        [(it, by_id[it.id], verdicts.get(it.id)) for it in cases if it.id in by_id]
    )
    absent = {"answer": header["absent"]} if header["absent"] else {}
    counts = {"unscored": len(problems)} | ({"abstained": abstained} if verdicts else {})
    write_results(
        project, Results(inputs, absent=absent, counts=counts, queries=results), "answers"
    )
