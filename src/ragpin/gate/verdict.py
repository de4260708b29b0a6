"""Pass, regression, or cannot judge."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from ragpin.gate.changes import Change
from ragpin.gate.comparison import EVAL_SET, Comparison, comparable, compare, of_kind, same_chunker
from ragpin.gate.documents import CorpusChange
from ragpin.gate.pin import Pin
from ragpin.gate.rules import Rules
from ragpin.measures.names import JUDGED_MEASURES, Part
from ragpin.measures.results import Results, means
from ragpin.text.wording import queries, some

BASELINE = "the baseline"
ACCEPT = 'ragpin accept --reason "…"'
INTENDED = f"If that is intended: {ACCEPT}"
MOST_LOST = 0.2
MOST_UNPINNED = 0.2

Outcome = Literal["pass", "regression", "cannot judge"]
EXIT_CODES: dict[Outcome, int] = {"pass": 0, "regression": 1, "cannot judge": 2}


class Reference(NamedTuple):
    name: str
    results: Results | None
    pin_changed: bool
    """This change brings a baseline of its own, so it is a deliberate one."""
    corpus: CorpusChange | None = None
    """How the documents differ from the base's, where they do and the base's can be read."""


class Floor(NamedTuple):
    measure: str
    floor: float
    value: float


@dataclass
class Verdict:
    rules: Rules
    obstacles: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reason: str | None = None
    """Why this change has a new baseline, if it has one."""
    binding: list[Comparison] = field(default_factory=list)
    shown: list[Comparison] = field(default_factory=list)
    floors: list[Floor] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        return "cannot judge" if self.obstacles else "regression" if self.failures else "pass"


def decide(
    current: Results, rules: Rules, pin: Pin, base: Reference, part: Part | None = None
) -> Verdict:
    rules = rules.stricter(pin.rules).only(part)
    if any(name in means(pin.queries) for name in JUDGED_MEASURES if name in rules.measures):
        # Abstentions are not judged, so declining to answer must not be a way to score well.
        rules = rules.stricter(Rules(("answer.answered",), rules.max_drop))
    current, pin = current.only(part), pin.only(part)
    base = base._replace(results=base.results and base.results.only(part))
    verdict = Verdict(rules, reason=pin.reason if base.pin_changed else None)
    pinned = compare(BASELINE, pin, current, rules)
    verdict.shown, verdict.binding = [pinned], [pinned]
    if base.results is None:
        verdict.notes.append(f"{base.name} has no usable results, so only the baseline counts.")
    else:
        verdict.shown.insert(0, compare(base.name, base.results, current, rules))
        if not base.pin_changed:
            verdict.binding = list(verdict.shown)

    _check_measures(verdict)
    for comparison in verdict.binding:
        verdict.obstacles += _incomparable(comparison, current, rules)
    _check_losses(verdict, verdict.binding[0])
    if base.corpus and not base.pin_changed:
        _check_documents(verdict, base.corpus, base.name)
    _check_generated(verdict, verdict.binding[0], current, base.corpus)
    nearest = verdict.binding[0].labelled
    if (nearest.removed or nearest.relabelled) and pinned.with_losses and not verdict.failures:
        verdict.obstacles.append(
            "So many queries were removed or relabelled since the baseline that it can no longer "
            f"stop a series of small drops. {INTENDED}"
        )
    _check_floors(verdict, current, pin)
    judged = any(it.status != "not gated" for one in verdict.binding for it in one.changes)
    if part == "answers" and means(current.queries).keys().isdisjoint(rules.measures):
        verdict.notes.append("Nothing was checked: these results have no gated answer measure.")
    elif not (judged or verdict.floors or verdict.failures or verdict.obstacles):
        verdict.obstacles.append(
            "No gated measure could be compared on any query. Check gate.measures, or pin "
            f"these results: {ACCEPT}"
        )
    verdict.notes += [f"{family}.* is absent: {why}." for family, why in current.absent.items()]
    if unscored := current.counts.get("unscored", 0) * (part != "retrieval"):
        verdict.warnings.append(f"The answers of {queries(unscored)} are unscored, and left out.")
    if current.outdated:
        verdict.warnings.append(
            f"answer_must_contain has left the expected documents of {some(current.outdated)}."
        )
    verdict.notes += _advice(pinned, current, rules)
    return verdict


def _check_measures(verdict: Verdict) -> None:
    """One sentence serves both references where they agree."""
    agreeing: dict[tuple[object, ...], tuple[Change, list[str]]] = {}
    for comparison in verdict.binding:
        for change in comparison.changes + comparison.slices:
            _, names = agreeing.setdefault(msgspec.structs.astuple(change), (change, []))
            names.append(comparison.name)
    for change, names in agreeing.values():
        fell = _fell(change, " and ".join(names))
        if change.status == "failed":
            noise = "" if change.significant else ", though within noise"
            limit = f"past the limit of {verdict.rules.max_drop:.1%}"
            verdict.failures.append(f"{fell}: {limit}{noise}.")
        elif change.status == "warning":
            verdict.warnings.append(f"{fell}: within the limit, but more than noise.")


def _check_losses(verdict: Verdict, comparison: Comparison) -> None:
    """Deleting the queries that broke must not turn the gate green."""
    labelled = comparison.labelled
    failed = {(change.measure, change.scope) for change in comparison.failures}
    lost = queries(len(labelled.removed) + len(labelled.relabelled) + len(labelled.reworded))
    verdict.failures += [
        f"With {lost} removed or relabelled and so counted as 0, {_fell(change, comparison.name)}."
        for change in comparison.with_losses
        if (change.measure, change.scope) not in failed
    ]


def _check_documents(verdict: Verdict, corpus: CorpusChange, base: str) -> None:
    """Documents that no query asks about can go without any measure falling."""
    lost, had = corpus.lost, len(corpus.before)
    loss = f"{len(lost):,} of the {had:,} documents of {base} are gone ({some(lost)})"
    if len(lost) > MOST_LOST * had:
        verdict.obstacles.append(f"{loss}. Check corpus.path and corpus.exclude. {INTENDED}")


def _check_generated(
    verdict: Verdict, comparison: Comparison, current: Results, corpus: CorpusChange | None
) -> None:
    """New text displaces generated queries from the sample, and those do not count as gone."""
    generated = comparison.generated
    unpaired = generated.removed + generated.relabelled
    had = len(unpaired) + len(generated.pairs)
    if corpus and comparison.reference.inputs.get("synth") == current.inputs.get("synth"):
        unpaired = [query for query in unpaired if not all(map(corpus.still_has, query.expected))]
    gone = len(unpaired)
    loss = f"{gone} of the {had} generated queries of {comparison.name} are gone"
    if gone > MOST_LOST * had:
        verdict.obstacles.append(f"{loss}. {INTENDED}")
    elif gone > verdict.rules.max_drop * had:
        verdict.warnings.append(f"{loss}, and left out. Check that their text was meant to go.")


def _check_floors(verdict: Verdict, current: Results, pin: Pin) -> None:
    values = means(of_kind(current, generated=False))
    for measure, floor in verdict.rules.floors.items():
        if not comparable(measure, pin, current):
            continue
        if measure not in values:
            verdict.obstacles.append(
                f"{measure} has a floor, but no query of the eval set defines it. Add labels that "
                f"do, or remove the floor and run: {ACCEPT}"
            )
            continue
        verdict.floors.append(Floor(measure, floor, values[measure]))
        if values[measure] < floor:
            verdict.failures.append(
                f"{measure} is {values[measure]:.4f}, under its floor of {floor:g}."
            )


def _incomparable(comparison: Comparison, current: Results, rules: Rules) -> Iterator[str]:
    reference, name = comparison.reference, comparison.name
    for limit, then in reference.inputs["context"].items():
        now = current.inputs["context"].get(limit)
        if now is None or now > then:
            yield (
                f"context.{limit} is {now or 'lifted'}, and {then} in {name}. A larger context "
                f"finds more by itself. If your application has changed: {ACCEPT}"
            )
    if reference.inputs.get("judge identity") != current.inputs.get("judge identity"):
        yield f"The judge is not that of {name}, so their scores do not compare. " + INTENDED
    lacking = means(reference.queries).keys() - means(current.queries).keys()
    if lacked := [measure for measure in rules.measures if measure in lacking]:
        yield (
            f"The results lack {', '.join(lacked)}, which {name} has and the gate checks. "
            + INTENDED
        )


def _advice(pinned: Comparison, current: Results, rules: Rules) -> Iterator[str]:
    if not same_chunker(pinned.reference, current):
        yield (
            "The chunker is not the baseline's, so chunk.* is neither gated against it nor "
            f"floored. To gate it again: {ACCEPT}"
        )
    better = [
        change.measure
        for change in pinned.changes
        if change.status == "ok" and change.after > change.before * (1 + rules.max_drop)
    ]
    if better:
        names = some(dict.fromkeys(better))
        yield f"The results beat the baseline on {names}. Keep the gain: {ACCEPT}"
    paired = len(pinned.labelled.pairs) + len(pinned.generated.pairs)
    unpinned = len(pinned.labelled.added) + len(pinned.labelled.relabelled)
    if unpinned > MOST_UNPINNED * (unpinned + len(pinned.labelled.pairs)) or paired < (
        1 - MOST_UNPINNED
    ) * len(current.queries):
        yield f"The baseline lacks {queries(len(current.queries) - paired)}. Pin them: {ACCEPT}"


def _fell(change: Change, reference: str) -> str:
    where = "" if change.scope == EVAL_SET else f" ({change.scope})"
    return (
        f"{change.measure}{where} fell {-(change.relative or 0):.1%} against {reference}, "
        f"from {change.before:.4f} to {change.after:.4f}"
    )
