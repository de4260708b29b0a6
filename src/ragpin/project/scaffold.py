"""A project's params and Git settings. What is there already is only ever added to."""

from pathlib import Path
from typing import Any

from ragpin.errors import UserError
from ragpin.formats.records import read_text
from ragpin.project.layout import LOCK, Project
from ragpin.project.params import dump_yaml, load_editable_yaml, overridden, parse_yaml
from ragpin.project.requirements import REQUIREMENTS
from ragpin.project.template import template
from ragpin.text.wording import some

ELSEWHERE = "Give ragpin a folder of its own, as in: ragpin init evaluation --corpus …"
_IGNORED = ["/data/build/", "/.ragpin/", "/dvc_plots/"]
# DVC hashes bytes, so a checkout must not convert line endings.
_LF_ONLY = ["dvc.yaml", "dvc.lock", "params.yaml", REQUIREMENTS, "evals/**", "metrics/**"]


def new_params(path: Path, changes: dict[str, Any]) -> str:
    """Return the text of params.yaml: the template's with these changes, after what is there."""
    values = overridden(load_editable_yaml(read_text(template("params.yaml"))), changes)
    values["code"] = REQUIREMENTS
    text, existing = dump_yaml(values), _existing(path)
    if not (theirs := parse_yaml(existing, path)):
        return existing + text
    if clashes := [name for name in ("shared", *values) if name in theirs]:
        raise UserError(f"{path} already has {some(clashes)}, which ragpin needs. {ELSEWHERE}")
    text = f"{existing}\n# ragpin, which leaves other tools' keys alone.\nshared: true\n\n{text}"
    parse_yaml(text, path)
    return text


def git_settings(project: Project, recorded: list[str]) -> dict[Path, str]:
    """Return the ignore and attribute files. `recorded` is what the pipeline writes for Git."""
    root, corpus = project.root, project.params.corpus.path
    lf_only = [*_LF_ONLY, *(path for path in recorded if path.startswith("data/"))]
    if not corpus.startswith("../"):
        lf_only += [corpus, f"{corpus}/**"]
    attributes = [f"/{path.replace(' ', '[[:space:]]')} text=auto eol=lf" for path in lf_only]
    # Forges fold such files in a diff.
    generated = [*recorded, LOCK, "metrics/monitor/*"]
    attributes += [f"/{path} linguist-generated gitlab-generated" for path in generated]
    return {
        root / ".gitignore": with_lines(root / ".gitignore", _IGNORED),
        root / ".dvcignore": with_lines(root / ".dvcignore", ["__pycache__", ".DS_Store"]),
        root / ".gitattributes": with_lines(root / ".gitattributes", attributes),
    }


def with_lines(path: Path, lines: list[str]) -> str:
    """Return the file's text with those of the lines that it lacks."""
    text = _existing(path)
    return text + "".join(f"{line}\n" for line in lines if line not in text.splitlines())


def _existing(path: Path) -> str:
    text = read_text(path) if path.exists() else ""
    return text + "\n" if text and not text.endswith("\n") else text
