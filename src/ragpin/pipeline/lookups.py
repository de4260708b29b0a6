"""What commands read of the pipeline: results, and the texts behind them."""

from contextlib import suppress
from functools import cache

import msgspec

from ragpin.answers.cases import Answer, Judgement
from ragpin.errors import UserError
from ragpin.labels.evalset import Query
from ragpin.measures.names import Part
from ragpin.measures.results import Results
from ragpin.pipeline.fingerprint import outdated
from ragpin.pipeline.runner import Made, Runner
from ragpin.pipeline.stages import answer, judge, synth
from ragpin.pipeline.stages.answer import CASES
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.pipeline.stages.synth import GENERATED
from ragpin.pipeline.table import RESULTS
from ragpin.project.paid_rows import stored_rows
from ragpin.project.stored import RECOMPUTE
from ragpin.report.queries import Texts
from ragpin.text.wording import some


def saved_results(runner: Runner, part: Part) -> Results:
    """Return the saved results of one part, provided that they come from the files as they are."""
    expected = runner.expected(RESULTS[part])  # first, since bad input is the better message
    results: Results = runner.load(RESULTS[part]).value
    if changed := outdated(results.inputs, expected):
        raise UserError(
            f"The results are stale: {some(changed)} changed.{_changed_files(runner)} {RECOMPUTE}"
        )
    return results


def current_results(runner: Runner, with_answers: bool = True) -> Results:
    retrieval = saved_results(runner, "retrieval")
    return retrieval.joined(saved_results(runner, "answers") if with_answers else None)


def recomputed_results(runner: Runner, part: Part) -> Results:
    """Compute one part afresh. This alone may ask a model or a team's code."""
    results, inputs = runner.recompute(RESULTS[part])
    return msgspec.structs.replace(results, inputs=inputs)


def refuse_if_pending(results: Results) -> None:
    if results.pending:
        raise UserError(f"A migration is pending ({results.pending}). Run: ragpin migrate")


def keep_generated(runner: Runner) -> list[Query]:
    """Have the runner take the generated queries as they were last made, and return them."""
    try:
        runner.given[GENERATED] = Made(runner.load(GENERATED).value, {})
    except UserError:
        if runner.project.params.synth.kind == "llm":
            rows = {row["id"]: row for row in stored_rows(runner.project, synth.ROWS, dict)}
            runner.given[GENERATED] = Made(synth.as_queries(list(rows.values())), {})
    return runner[GENERATED]


def texts_for(runner: Runner, results: Results, with_corpus: bool = True) -> Texts:
    """Return the texts behind results. Generated queries and answers quote the corpus."""
    project = runner.project
    texts = Texts({query.id: query.text for query in project.labelled})
    if not with_corpus:
        return texts

    def generated() -> dict[str, str]:
        is_free = project.params.synth.kind != "llm" or GENERATED in runner.given
        queries = runner[GENERATED] if is_free else keep_generated(runner)
        return {query.id: query.text for query in queries}

    texts.corpus, texts.generated = runner[SNAPSHOT].corpus, cache(generated)
    with suppress(UserError):
        answered, fingerprint = runner.given.get(CASES) or runner.load(CASES)
        if not outdated(results.inputs, fingerprint):
            texts.answers = {case.id: case.answer for case in answered.cases}
    is_paid = answer.PAID_ANSWERS in runner.stages["answer"].outputs
    if is_paid and "answer" in results.inputs and not texts.answers:  # as in a fresh clone
        texts.answers = {row.id: row.answer for row in stored_rows(project, answer.ROWS, Answer)}
    if "judge identity" in results.inputs:
        fresh = runner.given.get(judge.JUDGEMENTS)
        rows = fresh.value if fresh else stored_rows(project, judge.ROWS, Judgement)
        texts.judgements = {row.id: row for row in rows}
    return texts


def _changed_files(runner: Runner) -> str:
    """Name the files on whose account a team's code must run again."""
    names = set()
    for output in runner.stages["code"].outputs:
        with suppress(UserError):
            names |= {
                name for name, _ in runner.load(output).value.items() ^ runner[output].items()
            }
    return f" Your code may read {some(sorted(names))}; if not, `ignore` that." if names else ""
