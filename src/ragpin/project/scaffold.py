"""The configuration files of a new project. What is there already is only ever added to."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ragpin.errors import UserError
from ragpin.project.layout import Project
from ragpin.project.params import overridden, parse_yaml
from ragpin.project.requirements import REQUIREMENTS as REQUIREMENTS
from ragpin.project.template import template
from ragpin.text.records import read_text
from ragpin.text.wording import some

_ELSEWHERE = "Give ragpin a folder of its own, as in: ragpin init evaluation --corpus …"
_IGNORED = ["/data/build/", "/.ragpin/", "/dvc_plots/"]
# DVC hashes bytes, so a checkout must not convert line endings.
_LF_ONLY = ["dvc.yaml", "dvc.lock", "params.yaml", REQUIREMENTS, "evals/**", "metrics/**"]


def scaffold(project: Project, changes: dict[str, Any]) -> dict[Path, str]:
    """The new content of each file, with these params changed from the template's."""
    root, corpus = project.root, changes["corpus.path"]
    if (root / REQUIREMENTS).exists():
        raise UserError(f"{root / REQUIREMENTS} exists already. {_ELSEWHERE}")
    lf_only = [*_LF_ONLY, project.relative(project.checksum)]
    if not corpus.startswith("../"):
        lf_only += [corpus, f"{corpus}/**"]
    return {
        project.params_file: _params(project.params_file, changes),
        root / ".gitignore": with_lines(root / ".gitignore", _IGNORED),
        root / ".dvcignore": with_lines(root / ".dvcignore", ["__pycache__", ".DS_Store"]),
        root / ".gitattributes": with_lines(
            root / ".gitattributes",
            [f"/{path.replace(' ', '[[:space:]]')} text=auto eol=lf" for path in lf_only],
        ),
        project.pipeline: _pipeline(project.pipeline),
    }


def with_lines(path: Path, lines: list[str]) -> str:
    text = _existing(path)
    return text + "".join(f"{line}\n" for line in lines if line not in text.splitlines())


def _existing(path: Path) -> str:
    text = read_text(path) if path.exists() else ""
    return text + "\n" if text and not text.endswith("\n") else text


def _params(path: Path, changes: dict[str, Any]) -> str:
    yaml = _round_trip()
    values = yaml.load(read_text(template("params.yaml")))
    values = overridden(values, {"retriever.code": REQUIREMENTS} | changes)
    values["code"] = REQUIREMENTS
    yaml.dump(values, dumped := io.StringIO())
    text = dumped.getvalue()
    existing = _existing(path)
    if not (theirs := parse_yaml(existing, path)):
        return existing + text
    _refuse_clashes(path, theirs, {"shared": True} | parse_yaml(text, path))
    text = f"{existing}\n# ragpin, which leaves other tools' keys alone.\nshared: true\n\n{text}"
    parse_yaml(text, path)
    return text


def _pipeline(path: Path) -> str:
    text = read_text(template("dvc.yaml"))
    existing = _existing(path)
    if not parse_yaml(existing, path):
        return existing + text
    yaml = _round_trip()
    theirs, ours = yaml.load(existing), yaml.load(text)["stages"]
    theirs["stages"] = theirs.get("stages") or {}
    _refuse_clashes(path, theirs["stages"], ours)
    theirs["stages"].update(ours)
    yaml.dump(theirs, merged := io.StringIO())
    return merged.getvalue()


def _refuse_clashes(path: Path, theirs: dict[str, Any], ours: dict[str, Any]) -> None:
    if clashes := [name for name in ours if name in theirs]:
        raise UserError(f"{path} already has {some(clashes)}, which ragpin needs. {_ELSEWHERE}")


def _round_trip() -> YAML:
    """Keeps comments and layout."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
