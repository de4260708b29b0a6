"""The gate's rules.

The results are compared with two references: the *base*, which is the revision that the change
builds on, and the *baseline*, which `ragpin accept` pins. Three changes that each lose 4% pass a
limit of 5% against their bases, but the second fails against the baseline. Both references are
*binding*, except that the base is only shown when the change pins a new baseline, and is left out
when it has no results. The *nearest* reference is the base if it binds, and else the baseline.
Of the rules in the params and in each binding reference, the strictest hold, so a change can loosen
its own gate only by pinning a new baseline.

It is a regression (exit 1) when:

- a gated measure falls past `max_drop` against a binding reference (`comparison` has the details);
- it does so against the nearest one once removed, relabelled and reworded queries count as 0; or
- a measure's mean over the eval set is under its floor.

The gate cannot judge (exit 2), whatever else it found, when:

- the results do not compare with a binding reference: the context is larger, the judge is another,
  or a gated measure is missing;
- over a fifth of the base's documents are gone and no new baseline is pinned, or over a fifth of
  the nearest reference's generated queries are gone;
- the change removes, relabels or rewords queries, and too many have gone since the baseline;
- a floor's measure has no value; or
- nothing at all could be checked, unless only answers were asked for and none is gated.

Anything else passes (exit 0). Warnings and notes never change the outcome.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from ragpin.gate.changes import Change
from ragpin.gate.comparison import Comparison, comparable, compare, of_kind, same_chunker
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
"""A change that loses over this share of the documents or generated queries is more likely a
wrong path than an edit, and the queries that are left may not show it."""
MOST_UNPINNED = 0.2
"""The baseline guards only the queries that it has. Past this share of others, a note says so."""

Outcome = Literal["pass", "regression", "cannot judge"]
EXIT_CODES: dict[Outcome, int] = {"pass": 0, "regression": 1, "cannot judge": 2}


class Reference(NamedTuple):
    """This is what the gate knows of the base."""

    name: str
    results: Results | None
    pin_changed: bool
    """This change brings a baseline of its own, so it is a deliberate one."""
    corpus: CorpusChange | None = None
    """This is set where the documents differ from the base's, and the base's can be read."""
    rules: Rules | None = None


class Floor(msgspec.Struct):
    measure: str
    floor: float
    value: float

    @property
    def broken(self) -> bool:
        return self.value < self.floor


@dataclass
class Verdict:
    """A verdict collects what the checks found. An obstacle is a reason that it cannot judge."""

    rules: Rules
    obstacles: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reason: str | None = None
    """This says why the change has a new baseline, if it has one."""
    binding: list[Comparison] = field(default_factory=list)
    shown: list[Comparison] = field(default_factory=list)
    floors: list[Floor] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        if self.obstacles:
            return "cannot judge"
        return "regression" if self.failures else "pass"


def decide(
    current: Results, rules: Rules, pin: Pin, base: Reference, part: Part | None = None
) -> Verdict:
    """Judge the results against the baseline `pin` and the base, on one `part` or on both."""
    if base.rules and not base.pin_changed:
        rules = rules.stricter(base.rules)
    rules = rules.stricter(pin.rules).only(part)
    if means(pin.queries).keys() & JUDGED_MEASURES & set(rules.measures):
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
    nearest = verdict.binding[0]
    _check_losses(verdict, nearest)
    if base.corpus and not base.pin_changed:
        _check_documents(verdict, base.corpus, base.name)
    _check_generated(verdict, nearest, current, base.corpus)
    _check_erosion(verdict, nearest, pinned)
    _check_floors(verdict, current, pin)
    _check_something_was_judged(verdict, current, part)

    verdict.notes += [f"{family}.* is absent: {why}." for family, why in current.absent.items()]
    if part != "retrieval" and (unscored := current.counts.get("unscored")):
        verdict.warnings.append(f"The answers of {queries(unscored)} are unscored, and left out.")
    if current.outdated:
        verdict.warnings.append(
            f"answer_must_contain has left the expected documents of {some(current.outdated)}."
        )
    verdict.notes += _advice(pinned, current, rules)
    return verdict


def _check_measures(verdict: Verdict) -> None:
    """Report the measures that fell, in one sentence where both references agree."""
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
    failed = {(change.measure, change.scope) for change in comparison.failures}
    lost = queries(comparison.labelled.lost)
    verdict.failures += [
        f"With {lost} removed or relabelled and so counted as 0, {_fell(change, comparison.name)}."
        for change in comparison.failures_with_losses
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
    """Count the generated queries that are gone, since they drop out of the comparison.

    New text displaces some from the sample. Where the corpus changed and the generator did not,
    those whose evidence still stands do not count as gone.
    """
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


def _check_erosion(verdict: Verdict, nearest: Comparison, pinned: Comparison) -> None:
    """Stop a series of changes from wearing the baseline away, a few queries at a time.

    Of 100 queries that score alike, one change removes 3 and passes a limit of 5%. When the next
    removes 3 more, the 6 would fail against the baseline as zeros, so it needs `accept`. A change
    that removes and relabels nothing is not held up, and a regression is reported as one.
    """
    if nearest.labelled.lost and pinned.failures_with_losses and not verdict.failures:
        verdict.obstacles.append(
            "So many queries were removed or relabelled since the baseline that it can no longer "
            f"stop a series of small drops. {INTENDED}"
        )


def _check_something_was_judged(verdict: Verdict, current: Results, part: Part | None) -> None:
    """A gate that compared nothing must not pass, unless it was for answers and has none."""
    changes = (change for comparison in verdict.binding for change in comparison.changes)
    judged = any(change.status != "not gated" for change in changes)
    if part == "answers" and means(current.queries).keys().isdisjoint(verdict.rules.measures):
        verdict.notes.append("Nothing was checked: these results have no gated answer measure.")
    elif not (judged or verdict.floors or verdict.failures or verdict.obstacles):
        verdict.obstacles.append(
            "No gated measure could be compared on any query. Check gate.measures, or pin "
            f"these results: {ACCEPT}"
        )


def _check_floors(verdict: Verdict, current: Results, pin: Pin) -> None:
    """Hold the eval set's means to their floors, but not chunk.* under another chunker."""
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
        checked = Floor(measure, floor, values[measure])
        verdict.floors.append(checked)
        if checked.broken:
            verdict.failures += [f"{measure} is {checked.value:.4f}, under its floor of {floor:g}."]


def _incomparable(comparison: Comparison, current: Results, rules: Rules) -> Iterator[str]:
    """Yield the reasons why the results cannot be compared with this reference."""
    reference, name = comparison.reference, comparison.name
    for limit, then in reference.inputs["context"].items():
        now = current.inputs["context"].get(limit)
        if now is None or now > then:
            yield (
                f"context.{limit} is {now or 'lifted'}, and {then} in {name}. A larger context "
                f"finds more by itself. If your application has changed: {ACCEPT}"
            )
    judges = {results.inputs.get("judge identity") for results in (reference, current)}
    if "answer" in reference.inputs and len(judges) > 1:
        yield f"The judge is not that of {name}, so their scores do not compare. {INTENDED}"
    lacking = means(reference.queries).keys() - means(current.queries).keys()
    if lacked := [measure for measure in rules.measures if measure in lacking]:
        names = ", ".join(lacked)
        yield f"The results lack {names}, which {name} has and the gate checks. {INTENDED}"


def _advice(pinned: Comparison, current: Results, rules: Rules) -> Iterator[str]:
    """Yield the reasons to pin a new baseline that do not stop the change."""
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
    lacks_labelled = unpinned > MOST_UNPINNED * (unpinned + len(pinned.labelled.pairs))
    lacks_overall = paired < (1 - MOST_UNPINNED) * len(current.queries)
    if lacks_labelled or lacks_overall:
        yield f"The baseline lacks {queries(len(current.queries) - paired)}. Pin them: {ACCEPT}"


def _fell(change: Change, reference: str) -> str:
    return (
        f"{change.name} fell {-(change.relative or 0):.1%} against {reference}, "
        f"from {change.before:.4f} to {change.after:.4f}"
    )
