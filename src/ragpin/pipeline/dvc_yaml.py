"""Describing the stage table to DVC, in a dvc.yaml that may also hold a team's own stages."""

import re
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from ragpin.errors import UserError
from ragpin.formats.records import read_text
from ragpin.pipeline.stage import File, Stage
from ragpin.pipeline.table import needed, stages
from ragpin.project.layout import Project
from ragpin.project.params import dump_yaml, load_editable_yaml, parse_yaml

Entry = dict[str, Any]

_LISTS = {"as metrics": "metrics", "as a plot": "plots"}
_OUTPUT_LISTS = ("outs", "metrics", "plots")
_OUR_DEPENDENCY = re.compile(
    r"data/build/|evals/synthetic\.jsonl|\$\{(?:index\.model|retriever\.|answer\.prompt)"
)
# Release 0.1.0 let stages add dependencies, and marked them so.
_ADDED_BY_A_STAGE = re.compile(r"(?m)^.*# added by ragpin;.*\n")


def refuse_if_misdescribed(project: Project, name: str) -> None:
    """DVC would skip a stage whose dependency it does not know, and keep stale outputs."""
    table = stages(project)
    document = parse_yaml(read_text(project.pipeline), project.pipeline)
    written = (document.get("stages") or {}).get(name)
    if written is None and table[name] not in needed(table):
        return
    wanted, written = _entry(table[name]), written or {}
    lacking = [
        item
        for key in ("params", "deps")
        for item in wanted.get(key, [])
        if item not in (written.get(key) or [])
    ]
    if table[name].always_runs and not written.get("always_changed"):
        lacking.append("always_changed")
    if lacking or _outputs(wanted) != _outputs(written):
        problem = f"lacks {', '.join(lacking)}" if lacking else "has other outputs"
        raise UserError(
            f"dvc.yaml does not fit the params: its {name} stage {problem}. Run: ragpin sync"
        )


def synced(project: Project) -> str:
    """Return the text of dvc.yaml with ragpin's stages as the table has them.

    All else stays: a team's own stages, and what it has added to ours.
    """
    path, table = project.pipeline, stages(project)
    text = _ADDED_BY_A_STAGE.sub("", read_text(path)) if path.exists() else ""
    if not (values := parse_yaml(text, path)).get("stages"):
        text = re.sub(r"(?m)^stages:.*\n?", "", text).rstrip() + "\nstages: {}\n"
    document = load_editable_yaml(text.lstrip())
    written, wanted = document["stages"], {stage.name: stage for stage in needed(table)}
    written.fa.set_block_style()
    for name in table:
        if name in written and f"ragpin stage {name}" not in str(written[name].get("cmd")):
            if name in wanted:
                raise UserError(
                    f"{path} has a stage {name} of its own, and ragpin needs that name. Rename it, "
                    "or give ragpin a folder of its own, as in: ragpin init evaluation --corpus …"
                )
        elif name in written:
            _update(written[name], entry := _entry(table[name]))
            if name not in wanted and written[name] == entry:  # one that a person edited stays
                del written[name]
        elif name in wanted:
            written[name] = _entry(table[name])
    return text if document == values else dump_yaml(document)


def _entry(stage: Stage) -> Entry:
    entry: Entry = {"cmd": f"ragpin stage {stage.name}"}
    if params := [name for source in stage.sources for name in source.params]:
        entry["params"] = _on_one_line(CommentedSeq(dict.fromkeys(params)))
    deps = [path for source in stage.sources for path in source.paths]
    deps += [output.files[0].path for output in stage.inputs]
    if deps:
        entry["deps"] = deps
    for file in (file for output in stage.outputs for file in output.files):
        entry.setdefault(_LISTS.get(file.kept, "outs"), []).append(_output(file))
    if stage.always_runs:
        entry["always_changed"] = True
    return entry


def _output(file: File) -> str | Entry:
    if file.kept == "in DVC":
        return file.path
    options: Entry = {"cache": False}
    if file.kept == "in Git and reused":
        options["persist"] = True
    return {file.path: _on_one_line(CommentedMap(options | dict(file.options)))}


def _on_one_line(value: Any) -> Any:
    value.fa.set_flow_style()
    return value


def _name(item: str | Entry) -> str:
    return item if isinstance(item, str) else next(iter(item))


def _outputs(entry: Entry) -> set[str]:
    """Name the outputs that DVC must know. Stored rows are written and reused without its help."""
    items = [item for key in _OUTPUT_LISTS for item in entry.get(key) or []]
    return {
        _name(item)
        for item in items
        if isinstance(item, str) or not item[_name(item)].get("persist")
    }


def _update(written: Entry, wanted: Entry) -> None:
    for key in ("params", "deps", *_OUTPUT_LISTS):
        items, ours = written.get(key) or [], wanted.get(key, [])
        names = [_name(item) for item in ours]
        # All outputs are ours. A dependency that is not, a person has added.
        for item in list(items):
            is_ours = key in _OUTPUT_LISTS or (key == "deps" and _OUR_DEPENDENCY.match(item))
            if is_ours and _name(item) not in names:
                items.remove(item)
        items += [item for item in ours if _name(item) not in map(_name, items)]
        if items:
            written[key] = items
        else:
            written.pop(key, None)
    if wanted.get("always_changed"):
        written["always_changed"] = True
    elif wanted["cmd"].endswith(("retrieve", "answer")):  # these two may have called a service
        written.pop("always_changed", None)
