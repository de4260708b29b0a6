"""Labels that need a decision, for people and for scripts."""

import json
from collections.abc import Iterator

import msgspec

from ragpin.labels.evalset import Query
from ragpin.labels.migration import Migration
from ragpin.labels.outcomes import Outcome, Resolution
from ragpin.labels.pasting import proposed_row
from ragpin.labels.resolve import Resolver
from ragpin.labels.surroundings import surroundings_of
from ragpin.locate.place import Place
from ragpin.report.blocks import Block, Bullets, Heading, Paragraph, Table
from ragpin.report.decisions import DecisionView
from ragpin.report.queries import place_name
from ragpin.text.diff import Piece, changed_facts, marked, word_diff
from ragpin.text.phrases import contains, simplify
from ragpin.text.stopwords import STOPWORDS
from ragpin.text.wording import count, excerpt, some
from ragpin.text.words import words

MOST_LISTED = 10


class LabelView(msgspec.Struct):
    query_id: str
    outcome: Outcome
    doc_id: str | None
    start: int | None
    end: int | None
    quote: str | None


class Option(msgspec.Struct):
    """An option is a candidate place, compared with what was labelled."""

    place: Place
    quote: str | None
    before: str
    sentence: str
    after: str
    diff: list[Piece]
    alerts: list[str]


def label_views(migration: Migration) -> dict[str, list[LabelView]]:
    def view(resolution: Resolution) -> LabelView:
        query_id, outcome = resolution.query_id, resolution.finding.outcome
        place = resolution.place if resolution.decided else resolution.finding.place
        if place is None:
            return LabelView(query_id, outcome, None, None, None, None)
        quote = migration.resolver.quote(place)
        return LabelView(query_id, outcome, place.doc_id, place.start, place.end, quote)

    parts = {"labels": migration.resolutions, "unanchored": migration.waiting}
    return {name: list(map(view, resolutions)) for name, resolutions in parts.items()}


def old_sentence(resolution: Resolution) -> str:
    """Return the sentence as it was locked, or the quote of a label that never was."""
    anchor = resolution.anchor
    if anchor and anchor.surroundings:
        return anchor.surroundings.sentence
    return resolution.label.quote or ""


def option(resolver: Resolver, resolution: Resolution, place: Place) -> Option:
    """Compare a candidate place with what was labelled."""
    if place.span is None:
        return Option(place, None, "", excerpt(resolver.pages[place.doc_id].text, 160), "", [], [])
    new, quote = surroundings_of(resolver.pages[place.doc_id], place.span), resolver.quote(place)
    diff = word_diff(old_sentence(resolution), new.sentence if resolution.anchor else quote or "")
    if all(piece.kind == "same" for piece in diff):
        diff = []
    return Option(place, quote, new.prefix, new.sentence, new.suffix, diff, changed_facts(diff))


def question_blocks(resolver: Resolver, question: Resolution, most_options: int) -> Iterator[Block]:
    """Show an open label as it was, and its numbered candidates."""
    query, label, finding = question.query, question.label, question.finding
    assert query
    yield Heading(f"{query.id} ({finding.outcome}): {excerpt(query.text, 160)}", 3)
    old = question.anchor.surroundings if question.anchor else None
    context = f"…{old.prefix} »{old.sentence}« {old.suffix}…" if old else ""
    quote = f" “{excerpt(label.quote, 300)}”" if label.quote else ""
    judged = "" if label.grade else ", judged not relevant"
    lines = [f"Why: {finding.reason}", f"Old: {label.doc_id}{quote}{judged}", context]
    yield Bullets([line for line in lines if line])
    for number, place in enumerate(finding.places[:most_options], 1):
        new = option(resolver, question, place)
        quote = f" “{excerpt(new.quote, 300)}”" if new.quote else ""
        yield Heading(f"{number}. {place_name(place)}{quote}", 4, "warning" if new.alerts else None)
        body = marked(new.diff) or new.sentence
        context = f"…{new.before} »{body}« {new.after}…" if new.quote else body
        yield Bullets([context, *new.alerts])


def decision_views(
    migration: Migration, undecided: list[Resolution], with_text: bool
) -> list[DecisionView]:
    """Describe open labels, query by query. Diffs and proposals quote the corpus."""
    views: dict[str, DecisionView] = {}
    for resolution in undecided:
        query, finding = resolution.query, resolution.finding
        assert query
        view = views.setdefault(
            query.id, DecisionView(query.id, query.text, query.source.place, [], [])
        )
        view.findings.append(
            f"Its label in {resolution.label.doc_id} is {finding.outcome}: {finding.reason}"
        )
        if finding.place is None:
            view.findings.append("Give it new evidence, or remove the label or the query.")
        elif with_text:
            best = option(migration.resolver, resolution, finding.place)
            view.findings += [f"The best candidate is {place_name(best.place)}.", *best.alerts]
            view.findings += _outdated_answers(query, best)
            view.diffs += [marked(best.diff)] if best.diff else []
            row = proposed_row(migration.resolver.pages, query, migration.by_query[query.id])
            view.line = json.dumps(row, ensure_ascii=False) if row else None
    return list(views.values())


def outcome_table(migration: Migration) -> Table:
    rows = [[outcome, f"{labels:,}"] for outcome, labels in migration.counts().items()]
    return Table(["outcome", "labels"], rows)


def status_blocks(migration: Migration, recorded: bool) -> Iterator[Block]:
    if migration.resolutions:
        yield outcome_table(migration)
    questions = migration.questions
    for question in questions[:MOST_LISTED]:
        yield from question_blocks(migration.resolver, question, 3)
    for warning in answer_warnings(migration):
        yield Paragraph(warning, "warning")
    if waiting := len(migration.unanchored) - len(migration.adopted):
        yield Paragraph(f"{count(waiting, 'row')} left in evals/unanchored.jsonl.", "warning")
    if left := len(migration.undecided):
        yield Paragraph(
            f"{count(left, 'label')} left to decide. Next: ragpin migrate in a terminal, "
            "or with --accept ID, --pick ID=N or --drop ID",
            "bad",
        )
    elif not (pending := migration.pending()):
        yield Paragraph("No migration is pending.", "good")
    elif not recorded:
        yield Paragraph(f"A migration is pending ({pending}). Next: ragpin migrate", "warning")


def answer_warnings(migration: Migration) -> list[str]:
    """Warn of expected answers that the evidence no longer supports."""
    warnings = [
        f"{query_id}: answer_must_contain {phrase!r} no longer occurs in the expected documents."
        for query_id, phrases in migration.unsupported_answers().items()
        for phrase in phrases
    ]
    for resolution in migration.resolutions + migration.waiting:
        query, place = resolution.query, resolution.place
        by_a_person = resolution.decided or resolution.finding.outcome == "accepted"
        if query and place and by_a_person:
            new = option(migration.resolver, resolution, place)
            warnings += [f"{query.id}: {warning}" for warning in _outdated_reference(query, new)]
    return warnings


def _outdated_answers(query: Query, new: Option) -> list[str]:
    old = simplify("".join(piece.text for piece in new.diff if piece.kind != "added"))
    return _outdated_reference(query, new) + [
        f"answer_must_contain has {phrase!r}, which its evidence no longer says."
        for phrase in query.must_contain
        if contains(old, phrase) and not contains(simplify(new.sentence), phrase)
    ]


def _outdated_reference(query: Query, new: Option) -> list[str]:
    removed = words(" ".join(piece.text for piece in new.diff if piece.kind == "removed"))
    kept = words(" ".join(piece.text for piece in new.diff if piece.kind != "removed"))
    gone = sorted({*removed} & {*words(query.reference_answer or "")} - {*kept} - STOPWORDS)
    if not gone:
        return []
    return [f"reference_answer has {some(gone)}, which its evidence no longer says."]


def undecided_message(undecided: list[Resolution]) -> str:
    lines = [f"{count(len(undecided), 'label')} cannot be placed without a decision."]
    for resolution in undecided[:MOST_LISTED]:
        label, finding = resolution.label, resolution.finding
        quote = f" {excerpt(label.quote, 60)!r}" if label.quote else ""
        place = resolution.query.source.place if resolution.query else ""
        lines += [f"  {place}: {resolution.query_id}{quote} is {finding.outcome}: {finding.reason}"]
    if len(undecided) > MOST_LISTED:
        lines.append(f"  and {len(undecided) - MOST_LISTED:,} more")
    return "\n".join([*lines, "Next: ragpin migrate"])
