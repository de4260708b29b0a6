"""What a change changed, for the gate's report."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec

from ragpin.commands.base import Base
from ragpin.errors import UserError
from ragpin.gate.rules import Rules
from ragpin.gate.verdict import Verdict
from ragpin.measures.results import Results
from ragpin.pipeline.fingerprint import differences
from ragpin.pipeline.stages.code import STATES
from ragpin.text.wording import excerpt, some


def what_changed(base: Base, verdict: Verdict, current: Results) -> list[str]:
    """List what changed since the base, or where that has no results since the baseline."""
    project, nearest = base.head.project, verdict.shown[0]
    # A section that only one side reads, such as `index`, came or went with another kind.
    shared = nearest.reference.inputs.keys() & current.inputs.keys()
    old, new = (
        {name: side.inputs[name] for name in shared} for side in (nearest.reference, current)
    )
    changed = differences(old, new)
    lines = [_moved(name, *pair) for name, pair in changed.items() if _is_param(name)]
    if base.runner:
        gates = base.runner.project.params.gate, project.params.gate
        rules = ({"gate": msgspec.to_builtins(gate)} for gate in gates)
        lines += [_moved(name, *pair) for name, pair in differences(*rules).items()]
    if _is_looser(project.params.gate, verdict.rules):
        lines.append("Rules: params.yaml is looser than the baseline, whose rules still hold")
    if "corpus" in changed:
        corpus = base.corpus_change
        lines.append(f"Corpus: {_listed(corpus.before, corpus.after) if corpus else 'changed'}")
    if "labels" in changed:
        pairing = nearest.labelled
        apart = {
            "added": pairing.added,
            "removed": pairing.removed,
            "relabelled": pairing.relabelled,
        }
        counts = ", ".join(f"{len(part):,} {how}" for how, part in apart.items() if part)
        lines.append(f"Queries: {counts or 'edited, and all still paired'}")
    if base.commit and (records := project.git.changes(base.commit, project.migrations)):
        lines.append(f"Migrations: {some(name.rpartition('/')[2] for name in records)}")
    lines += _code(base, [name for name in changed if name.endswith("code")])
    if "model revision" in changed:
        lines.append(_moved("The embedding model's revision", *changed["model revision"]))
    versions = differences(nearest.reference.libraries, current.libraries)
    lines += [_moved(f"Library {name}", *pair) for name, pair in versions.items()]
    if verdict.reason:
        lines.append(f"A new baseline: {excerpt(verdict.reason, 2000)}")
    return lines


def _code(base: Base, changed: list[str]) -> Iterator[str]:
    for name in sorted(changed):
        state, files = STATES.get(name.partition(".")[0]), "changed"
        if name == "code":
            files = base.head.project.params.code
        elif base.runner and state and state in base.runner.stages["code"].outputs:
            with suppress(UserError, KeyError):
                files = _listed(base.runner[state], base.head[state])
        yield f"{name}: {files}"


def _is_looser(ours: Rules, held: Rules) -> bool:
    dropped = set(held.measures) - {*ours.measures, "answer.answered"}
    lowered = any(ours.floors.get(name, 0) < floor for name, floor in held.floors.items())
    return bool(dropped) or lowered or ours.max_drop > held.max_drop


def _is_param(name: str) -> bool:
    """Tell a param from the hashes that a fingerprint also holds."""
    return "." in name and not name.endswith(".code")


def _moved(name: str, old: object, new: object) -> str:
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        steps = [
            *(f"without {value}" for value in old if value not in new),
            *(f"with {value}" for value in new if value not in old),
        ]
        return f"{name}: {some(steps, 10) or 'reordered'}"
    before, after = ("none" if value is None else excerpt(str(value)) for value in (old, new))
    return f"{name}: {before} → {after}"


def _listed(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    parts = {
        "added": [name for name in after if name not in before],
        "edited": [name for name in after if before.get(name, after[name]) != after[name]],
        "deleted": [name for name in before if name not in after],
    }
    return "; ".join(f"{how} {some(names)}" for how, names in parts.items() if names) or "changed"
