"""One query: what was expected, what came back, and why it missed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import msgspec

from ragpin.answers.cases import GOOD, Judgement
from ragpin.corpus.readers import Corpus
from ragpin.locate.place import Place
from ragpin.measures.names import JUDGED
from ragpin.measures.results import Cause, Expected, QueryResult
from ragpin.report.blocks import Block, Bullets, Heading, Paragraph, Table
from ragpin.text.wording import excerpt

CAUSES: dict[Cause, str] = {
    "split": "evidence split by a chunk boundary",
    "below_cut": "ranked below the cut",
    "cut_off": "cut off by the context limit",
    "wrong_passage": "right document but wrong passage",
    "not_retrieved": "document not retrieved",
}
NEVER_REACHED = "evidence never reached the prompt"
STILL_WRONG = "evidence reached the prompt, and the answer is still wrong"
LONGEST_TEXT = 1600


class SearchHit(msgspec.Struct):
    rank: int
    doc_id: str
    chunk_id: str | None
    start: int | None
    end: int | None
    score: float | None
    text: str | None


class EvidenceView(msgspec.Struct):
    doc_id: str
    quote: str | None
    rank_before: int | None
    rank: int | None
    cause: str | None


class HitView(msgspec.Struct):
    place: str
    parts: list[tuple[str, bool]]
    """This is its text in pieces, and whether each is evidence."""
    relevant: bool


class QueryView(msgspec.Struct):
    id: str
    query: str | None
    tags: list[str]
    generated: bool
    before: dict[str, float] | None
    after: dict[str, float]
    evidence: list[EvidenceView]
    hits: list[HitView]
    answer: str | None = None
    answer_cause: str | None = None
    """For a bad answer, this says whether retrieval or the answerer is to blame."""
    reasons: list[str] = []


@dataclass
class Texts:
    """This puts the text back into results. Without a corpus, it quotes no document."""

    queries: Mapping[str, str]
    corpus: Corpus | None = None
    generated: Callable[[], Mapping[str, str]] = dict
    """This gives the generated queries, which may have to be made again."""
    answers: Mapping[str, str | None] = field(default_factory=dict)
    judgements: Mapping[str, Judgement] = field(default_factory=dict)

    def view(self, result: QueryResult, before: QueryResult | None = None) -> QueryView:
        ranks_before = dict(enumerate(old.rank for old in before.expected)) if before else {}
        evidence = [
            self._evidence(expected, ranks_before.get(position))
            for position, expected in enumerate(result.expected)
        ]
        return QueryView(
            result.id,
            (self.generated() if result.generated else self.queries).get(result.id),
            result.tags,
            result.generated,
            before.measures if before else None,
            result.measures,
            evidence,
            [self._hit(hit, result.expected) for hit in result.hits],
            self.answers.get(result.id),
            answer_cause(result),
            self._reasons(result.id),
        )

    def _evidence(self, expected: Expected, rank_before: int | None) -> EvidenceView:
        quote = self._text(expected.doc_id, *expected.span) if expected.span else None
        cause = CAUSES[expected.cause] if expected.cause else None
        return EvidenceView(expected.doc_id, quote or None, rank_before, expected.rank, cause)

    def _reasons(self, query_id: str) -> list[str]:
        judgement = self.judgements.get(query_id)
        scores = judgement.scores.values() if judgement else ()
        return [score.reason for score in scores if score.score < 1]

    def _hit(self, hit: Place, expected: list[Expected]) -> HitView:
        spans = [evidence.span for evidence in expected if evidence.doc_id == hit.doc_id]
        if hit.span is None:
            return HitView(hit.doc_id, [], bool(spans))
        start, end = hit.span
        marks = [span for span in spans if span and span[0] < end and span[1] > start]
        if end - start > LONGEST_TEXT:  # show the part of a long hit that matters
            start = max(start, min(marks)[0] - LONGEST_TEXT // 4) if marks else start
            end = min(end, start + LONGEST_TEXT)
        edges = sorted(
            {start, end, *(edge for mark in marks for edge in mark if start < edge < end)}
        )
        parts = [
            (self._text(hit.doc_id, first, last), any(a <= first < b for a, b in marks))
            for first, last in pairwise(edges)
        ]
        relevant = bool(marks) or None in spans
        return HitView(place_name(hit), [part for part in parts if part[0]], relevant)

    def _text(self, doc_id: str, start: int, end: int) -> str:
        return self.corpus[doc_id][start : min(end, start + LONGEST_TEXT)] if self.corpus else ""


def answer_cause(result: QueryResult) -> str | None:
    """Say why the answer is bad, or return None if it is not."""
    names = "must_contain", "answered", "abstention", *JUDGED
    if all(result.measures.get(f"answer.{name}", 1) >= GOOD for name in names):
        return None
    if not result.expected:
        unanswerable = "answer.abstention" in result.measures
        return "it should have declined" if unanswerable else "no evidence is labelled"
    return NEVER_REACHED if any(expected.cause for expected in result.expected) else STILL_WRONG


def answer_lines(view: QueryView) -> list[str]:
    lines = [] if view.answer is None else [f"Answer: {excerpt(view.answer, 240)}"]
    lines += [f"A bad answer: {view.answer_cause}"] if view.answer_cause else []
    return lines + [f"The judge: {excerpt(reason, 300)}" for reason in view.reasons]


def place_name(place: Place) -> str:
    return f"{place.doc_id} [{place.start}:{place.end}]" if place.span else place.doc_id


def ranks_of(evidence: EvidenceView, compared: bool) -> str:
    ranks = [evidence.rank_before, evidence.rank] if compared else [evidence.rank]
    return " → ".join(str(rank or "none") for rank in ranks)


def evidence_line(evidence: EvidenceView, compared: bool) -> str:
    quote = f" “{excerpt(evidence.quote, 160)}”" if evidence.quote else ""
    rank = ranks_of(evidence, compared)
    return f"Expected {evidence.doc_id}{quote}: rank {rank}, {evidence.cause or 'in the context'}"


def query_blocks(view: QueryView) -> Iterator[Block]:
    yield Heading(f"{view.id}: {view.query}")
    expected = [evidence_line(evidence, compared=False) for evidence in view.evidence]
    yield Bullets(expected or ["Nothing is expected."])
    if lines := answer_lines(view):
        yield Bullets(lines)
    yield Heading("Hits")
    if not view.hits:
        yield Paragraph("The retriever returned nothing.")
    for rank, hit in enumerate(view.hits, 1):
        text = "".join(f"»{part}«" if marked else part for part, marked in hit.parts)
        first = max(text.find("»") - 80, 0)
        relevant = " (relevant)" if hit.relevant else ""
        line = f"{rank}. {hit.place}{relevant}  {excerpt(text[first:], 320)}"
        yield Paragraph(line, "good" if hit.relevant else None)
    if view.after:
        rows = [[name, number(value)] for name, value in view.after.items()]
        yield Table(["measure", "value"], rows)


def search_blocks(hits: list[SearchHit]) -> Iterator[Block]:
    if not hits:
        yield Paragraph("Nothing matches.")
    for hit in hits:
        score = "" if hit.score is None else f"  score {hit.score:.3g}"
        yield Heading(f"{hit.rank}. {place_name(Place(hit.doc_id, hit.start, hit.end))}{score}")
        if hit.text:
            yield Paragraph(excerpt(hit.text, 320))


def number(value: float | None) -> str:
    """Format a measure for a table, where a missing one is blank."""
    if value is None:
        return ""
    return f"{value:.4f}" if abs(value) < 100 else f"{value:,.0f}"
