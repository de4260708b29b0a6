"""What a change changed, for the gate's report."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from ragpin.errors import UserError
from ragpin.gate.documents import CorpusChange
from ragpin.gate.rules import Rules
from ragpin.gate.verdict import Verdict
from ragpin.measures.results import Results
from ragpin.project.fingerprint import differences
from ragpin.project.layout import Project
from ragpin.project.params import check_params, flatten, parse_yaml
from ragpin.text.records import decode_text
from ragpin.text.wording import excerpt, some

_HOW = {"A": "added", "M": "edited", "D": "deleted"}


def what_changed(
    project: Project,
    commit: str | None,
    verdict: Verdict,
    current: Results,
    corpus: CorpusChange | None,
) -> list[str]:
    """Since the base commit, or without one since the baseline."""
    reference = verdict.shown[0].reference
    changed = differences(reference.inputs, current.inputs)
    lines = [_moved(name, *pair) for name, pair in changed.items() if _is_param(name)]
    if commit:
        lines += _rules(project, commit)
    if _is_looser(project.params.gate, verdict.rules):
        lines.append("Rules: params.yaml is looser than the baseline, whose rules still hold")
    if "corpus" in changed:
        lines.append(f"Corpus: {_documents(corpus) if corpus else 'changed'}")
    if "labels" in changed:
        pairing = verdict.shown[0].labelled
        apart = {
            "added": pairing.added,
            "removed": pairing.removed,
            "relabelled": pairing.relabelled,
        }
        counts = ", ".join(f"{len(part):,} {how}" for how, part in apart.items() if part)
        lines.append(f"Queries: {counts or 'edited, and all still paired'}")
    if commit and project.git.changes(commit, project.migrations):
        lines.append(f"Migrations: {_files(project, commit, project.migrations)}")
    for key in sorted(name for name in changed if name.endswith("code")):
        path = flatten(msgspec.to_builtins(project.params)).get(key)
        lines.append(
            f"{key}: {_files(project, commit, project.root / path) if path else 'changed'}"
        )
    if "model revision" in changed:
        lines.append(_moved("The embedding model's revision", *changed["model revision"]))
    versions = differences(reference.libraries, current.libraries)
    lines += [_moved(f"Library {name}", *pair) for name, pair in versions.items()]
    if verdict.reason:
        lines.append(f"A new baseline: {excerpt(verdict.reason, 2000)}")
    return lines


def _is_looser(ours: Rules, held: Rules) -> bool:
    dropped = set(held.measures) - {*ours.measures, "answer.answered"}
    lowered = any(ours.floors.get(name, 0) < floor for name, floor in held.floors.items())
    return bool(dropped) or lowered or ours.max_drop > held.max_drop


def _is_param(name: str) -> bool:
    """The other inputs are hashes."""
    return "." in name and not name.endswith(".code")


def _rules(project: Project, commit: str) -> Iterator[str]:
    with suppress(UserError):  # the base may have had other params, or none
        text = decode_text(project.git.show(commit, project.params_file) or b"", commit)
        old = check_params(parse_yaml(text, commit), commit).gate
        rules = ({"gate": msgspec.to_builtins(it)} for it in (old, project.params.gate))
        yield from (_moved(name, *pair) for name, pair in differences(*rules).items())


def _moved(name: str, old: object, new: object) -> str:
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        steps = [
            *(f"without {it}" for it in old if it not in new),
            *(f"with {it}" for it in new if it not in old),
        ]
        return f"{name}: {some(steps, 10) or 'reordered'}"
    return f"{name}: " + " → ".join("none" if it is None else excerpt(str(it)) for it in (old, new))


def _documents(corpus: CorpusChange) -> str:
    parts = {"added": corpus.added, "edited": corpus.edited, "deleted": corpus.deleted}
    return "; ".join(f"{how} {some(names)}" for how, names in parts.items() if names) or "changed"


def _files(project: Project, commit: str | None, path: Path) -> str:
    files = project.git.changes(commit, path) if commit else {}
    below = f"{project.relative(path)}/"
    parts = [
        f"{how} {some(names)}"
        for letter, how in _HOW.items()
        if (names := [name.removeprefix(below) for name, it in files.items() if it == letter])
    ]
    return "; ".join(parts) or "changed"
