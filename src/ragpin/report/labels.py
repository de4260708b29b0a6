"""Labels that need a decision, for people and for scripts."""

import json
from collections.abc import Iterator

import msgspec

from ragpin.labels.evalset import Query
from ragpin.labels.migration import Migration
from ragpin.labels.outcomes import Outcome, Resolution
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
    """A candidate place, compared with what was labelled."""

    place: Place
    quote: str | None
    before: str
    sentence: str
    after: str
    diff: list[Piece]
    alerts: list[str]


def label_views(migration: Migration) -> dict[str, list[LabelView]]:
    def view(it: Resolution) -> LabelView:
        place = it.place if it.decided else it.finding.place
        if place is None:
            return LabelView(it.query_id, it.finding.outcome, None, None, None, None)
        quote = migration.resolver.quote(place)
        return LabelView(
            it.query_id, it.finding.outcome, place.doc_id, place.start, place.end, quote
        )

    parts = {"labels": migration.resolutions, "unanchored": migration.waiting}
    return {name: list(map(view, resolutions)) for name, resolutions in parts.items()}


def old_sentence(resolution: Resolution) -> str:
    anchor = resolution.anchor
    return (
        anchor.surroundings.sentence
        if anchor and anchor.surroundings
        else resolution.label.quote or ""
    )


def option(resolver: Resolver, resolution: Resolution, place: Place) -> Option:
    if place.span is None:
        return Option(place, None, "", excerpt(resolver.pages[place.doc_id].text, 160), "", [], [])
    new, quote = surroundings_of(resolver.pages[place.doc_id], place.span), resolver.quote(place)
    diff = word_diff(old_sentence(resolution), new.sentence if resolution.anchor else quote or "")
    if all(piece.kind == "same" for piece in diff):
        diff = []
    return Option(place, quote, new.prefix, new.sentence, new.suffix, diff, changed_facts(diff))


def question_blocks(resolver: Resolver, it: Resolution, most_options: int) -> Iterator[Block]:
    assert it.query
    yield Heading(f"{it.query_id} ({it.finding.outcome}): {excerpt(it.query.text, 160)}", 3)
    old = it.anchor.surroundings if it.anchor else None
    context = f"…{old.prefix} »{old.sentence}« {old.suffix}…" if old else ""
    quote = f" “{excerpt(it.label.quote, 300)}”" if it.label.quote else ""
    judged = "" if it.label.grade else ", judged not relevant"
    lines = [f"Why: {it.finding.reason}", f"Old: {it.label.doc_id}{quote}{judged}", context]
    yield Bullets([line for line in lines if line])
    for number, place in enumerate(it.finding.places[:most_options], 1):
        new = option(resolver, it, place)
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
            row = migration.proposed_row(query)
            view.line = json.dumps(row, ensure_ascii=False) if row else None
    return list(views.values())


def outcome_table(migration: Migration) -> Table:
    return Table(["outcome", "labels"], [[it, f"{n:,}"] for it, n in migration.counts().items()])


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
    return [
        f"{query_id}: answer_must_contain {phrase!r} no longer occurs in the expected documents."
        for query_id, phrases in migration.unsupported_answers().items()
        for phrase in phrases
    ] + [
        f"{decision.query_id}: {warning}"
        for decision in migration.resolutions + migration.waiting
        if decision.query
        and decision.place
        and (decision.decided or decision.finding.outcome == "accepted")
        for warning in _outdated_reference(
            decision.query, option(migration.resolver, decision, decision.place)
        )
    ]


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
    return (
        [f"reference_answer has {some(gone)}, which its evidence no longer says."] if gone else []
    )


def undecided_message(undecided: list[Resolution]) -> str:
    lines = [f"{count(len(undecided), 'label')} cannot be placed without a decision."]
    for it in undecided[:MOST_LISTED]:
        quote = f" {excerpt(it.label.quote, 60)!r}" if it.label.quote else ""
        place = it.query.source.place if it.query else ""
        lines.append(
            f"  {place}: {it.query_id}{quote} is {it.finding.outcome}: {it.finding.reason}"
        )
    if len(undecided) > MOST_LISTED:
        lines.append(f"  and {len(undecided) - MOST_LISTED:,} more")
    return "\n".join([*lines, "Next: ragpin migrate"])
