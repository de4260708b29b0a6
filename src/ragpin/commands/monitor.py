"""From production logs to daily records."""

import shutil
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec

from ragpin.answers.cases import Case, Judgement, refuse_if_many_failed
from ragpin.answers.judges import judge_all, judge_identity
from ragpin.answers.scoring import answer_measures
from ragpin.commands.probe import MEASURES, live_measures, live_truths
from ragpin.errors import UserError
from ragpin.formats.jsonl import write_rows
from ragpin.measures.truth import Truth
from ragpin.monitor.days import Day, aggregate, read_days
from ragpin.monitor.example import KnownAnswer, example_log
from ragpin.monitor.logs import Event, Tally, sample
from ragpin.monitor.settings import MonitorSettings
from ragpin.monitor.store import Scored
from ragpin.pipeline.lookups import keep_generated
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.stages.chunk import CHUNKS
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.project.monitoring import Watch, update_days
from ragpin.report.monitoring import Monitored
from ragpin.retrieval.hits import LivePlacer
from ragpin.text.redact import redact
from ragpin.text.words import words

BATCH = 2000


def monitor(
    runner: Runner,
    logs: Iterable[Path],
    settings: MonitorSettings,
    watch: Watch,
    judged: bool = True,
) -> Monitored:
    """Score a sample of the logs, and update the records of the days in it.

    Rows are stored a batch at a time, so an interrupted run goes on where it was.
    """
    store, tally, scorer = watch.store(watch.production), Tally(), _Scorer(runner, judged)
    days, added = set[date](), 0

    def is_new(event: Event) -> bool:
        days.add(event.day)
        return not store.has(event.key)

    events = filter(is_new, (event for path in logs for event in sample(path, settings, tally)))
    while batch := {event.key: event for event in islice(events, BATCH)}:
        store.add(scorer.score(list(batch.values())))
        added += len(batch)
    if not tally.rows:
        why = tally.named[0] if tally.named else "The log is empty."
        raise UserError(f"No row could be read. {why}")
    if days:
        history = read_days(watch.production) if watch.production.exists() else []
        fresh: list[Day] = []
        for day in sorted(days):
            fresh.append(aggregate(day, store.of(day), history + fresh))
        update_days(watch.production, fresh, partial=True)
    return Monitored(tally.rows, added, len(days), tally.bad, tally.named)


def monitor_example(runner: Runner, seed: int) -> tuple[Monitored, Watch]:
    """Monitor a made-up log, apart from the project's records and with no judge to pay."""
    folder = runner.project.scratch() / "example"
    log = folder / "log.jsonl"
    shutil.rmtree(folder, ignore_errors=True)
    write_rows(log, example_log(known_answers(runner), days=40, rows_a_day=600, seed=seed))
    watch = Watch(folder, folder)
    return monitor(runner, [log], MonitorSettings(), watch, judged=False), watch


def known_answers(runner: Runner) -> list[KnownAnswer]:
    """Return each query with its first quote, and the passage around that."""
    known, corpus = [], runner[SNAPSHOT].corpus
    for query in runner.project.labelled or keep_generated(runner):
        label = next((label for label in query.labels if label.quote and label.grade), None)
        place = resolver_of(runner).locate(label).place if label else None
        if label and place and place.span:
            passage = corpus[place.doc_id][max(place.span[0] - 200, 0) : place.span[1] + 200]
            known.append(KnownAnswer(query.text, place.doc_id, passage, label.quote or ""))
    if not known:
        raise UserError("An example log is made from queries with evidence. Add some: ragpin add")
    return known


class _Scorer:
    def __init__(self, runner: Runner, judged: bool) -> None:
        self.runner = runner
        self.project = project = runner.project
        has_judge = judged and project.params.judge.kind != "none"
        self.judge = judge_identity(project.params.judge) if has_judge else None
        self.client = project.client("judge")  # one, so that its budget covers the whole run
        truths = live_truths(runner)
        self.truths = {tuple(words(query.text)): truths[query.id] for query in project.labelled}

    @cached_property
    def placer(self) -> LivePlacer:
        return LivePlacer(self.runner[SNAPSHOT].corpus, self.runner[CHUNKS])

    def score(self, events: list[Event]) -> list[Scored]:
        truths, cases, judgeable, hits = {}, {}, [], {}
        contexts = {event.key: self._contexts(event) for event in events}
        for event in events:
            key = event.key
            cases[key] = Case(key, event.query, contexts[key] or [], event.answer)
            if event.answer is not None and contexts[key] is not None:
                judgeable.append(cases[key])
            if truth := self.truths.get(tuple(words(event.query))):
                truths[key] = truth
                if event.hits is not None:
                    hits[key] = event.hits
        judgements = self._judge(judgeable)
        retrieval = live_measures(
            [msgspec.structs.replace(truths[key], id=key) for key in hits],
            {key: self.placer.place(found, len(found)) for key, found in hits.items()},
        )
        rows = []
        for event in events:
            key, truth, judgement = event.key, truths.get(event.key), judgements.get(event.key)
            measures = retrieval.get(key, {})
            if event.answer is not None:
                measures |= answer_measures(cases[key], truth, judgement)
            if contexts[key] is None:
                measures.pop("answer.overlap", None)
            row = Scored(key, event.day, redact(event.query), measures, self.judge)
            row.missed = _missed(event, truth)
            if judgement:
                row.unscored = bool(judgement.problem)
                for name, score in judgement.scores.items():
                    row.reasons[f"answer.{name}"] = redact(score.reason)
            rows.append(row)
        return rows

    def _contexts(self, event: Event) -> list[str] | None:
        """Return the texts that the prompt held, or None where the log does not tell."""
        if event.contexts is not None or event.hits is None:
            return event.contexts
        limits, corpus = self.project.params.context, self.runner[SNAPSHOT].corpus
        hits = self.placer.place(event.hits, limits.k or len(event.hits))
        if any(hit.doc_id not in corpus for hit in hits):
            return None
        # Which part of a document the prompt had is unknown, so a judge gets all of it.
        return [corpus[hit.doc_id][hit.start : hit.end] for hit in hits]

    def _judge(self, cases: list[Case]) -> dict[str, Judgement]:
        if not self.judge:
            return {}
        judgements = judge_all([_redacted(case) for case in cases], self.client, [])
        problems = {row.id: row.problem for row in judgements if row.problem}
        refuse_if_many_failed(problems, max(len(judgements), 20), "answers are unscored")
        return {row.id: row for row in judgements}


def _redacted(case: Case) -> Case:
    contexts = [redact(text) for text in case.contexts]
    return Case(case.id, redact(case.query), contexts, redact(case.answer or ""))


def _missed(event: Event, truth: Truth | None) -> list[str]:
    """Name the measures that the request would have if it had found and answered something."""
    names: list[str] = []
    if event.answer is None:
        names += answer_measures(Case(event.key, event.query, [], ""), truth, None)
    if event.hits is None and not event.contexts and truth and any(truth.docs.values()):
        names += MEASURES
    return names
