"""Filling the templates of the CI jobs for one project."""

import re
import shlex
import sys
from importlib import resources
from pathlib import Path, PurePosixPath

from ragpin.formats.records import read_text
from ragpin.project.ci.install import install_commands
from ragpin.project.documents import dvc_files_of_corpus
from ragpin.project.dvc import LAST_STAGES
from ragpin.project.layout import Project

FORGES = ("github", "gitlab")


class Jobs:
    """The jobs of a project in the repository whose top folder is `top`."""

    def __init__(self, project: Project, top: Path, recorded: list[str]) -> None:
        self.project = project
        self.top = top
        self.recorded = recorded
        self.folder = project.root.resolve().relative_to(top).as_posix()
        self.name = "-".join(["ragpin", *re.findall(r"[A-Za-z0-9]+", self.folder)])
        self.report = str(PurePosixPath(self.folder, "data/build/report"))
        self.gitlab_ci = top / ".gitlab-ci.yml"

    def path(self, kind: str) -> Path:
        """Return where the job for a forge, or the probe, is kept."""
        if kind != "gitlab":
            suffix = "-probe" if kind == "probe" else ""
            return self.top / f".github/workflows/{self.name}{suffix}.yml"
        is_free = not self.gitlab_ci.exists()
        if is_free or re.search(rf"(?m)^{self.name}:", read_text(self.gitlab_ci)):
            return self.gitlab_ci
        return self.top / f".gitlab/{self.name}.yml"

    def text(self, kind: str, theirs: str = "") -> str:
        """Return a job's text. `theirs` is the part of .gitlab-ci.yml that the team wrote."""
        params = self.project.params
        text = _template(kind)
        if params.ci.record and kind in FORGES:
            text += _template(f"{kind}-record")
        text = text.replace("__SET_UP__\n", _template("github-set-up"))
        pulls = [f"dvc pull {shlex.quote(name)}" for name in dvc_files_of_corpus(self.project)]
        lines = {
            "INSTALL": install_commands(self.project, self.top),
            "SECRETS": [f"{name}: ${{{{ secrets.{name} }}}}" for name in params.secrets()],
            "REPRO": [*pulls, f"dvc repro --force {' '.join(LAST_STAGES)}"],
            "PLACEMENT": _placement(theirs),
        }
        words = {
            "NAME": self.name,
            "FOLDER": self.folder,
            "REPORT": self.report,
            "CACHE": str(PurePosixPath(self.folder, ".ragpin")),
            "BRANCH": params.gate.base.removeprefix("origin/"),
            "RECORD": " ".join(self.recorded),
            "PYTHON": f"{sys.version_info.major}.{sys.version_info.minor}",
        }

        def repeated(found: re.Match[str]) -> str:
            return "".join(f"{found[1]}{line}\n" for line in lines[found[2]])

        text = re.sub(rf"(?m)^(.*)__({'|'.join(lines)})__\n", repeated, text)
        return re.sub(r"__([A-Z]+)__", lambda found: words[found[1]], text)


def _template(name: str) -> str:
    return resources.files(__package__).joinpath(f"{name}.yml.in").read_text("utf-8")


def _placement(gitlab_ci: str) -> list[str]:
    """Return the lines that put the GitLab job into the pipeline that the team's jobs run in.

    A merge-request rule beside jobs that have none would start a second pipeline, and GitLab
    would then check only that one before a merge.
    """
    lines = ["needs: []"]
    if re.search(r"(?m)^stages:", gitlab_ci):
        lines.append("stage: .post # the one stage that every pipeline has")
    code = re.sub(r"(?m)(^|\s)#.*", "", gitlab_ci)
    has_workflow = re.search(r"(?m)^workflow:\n(?:[ \t].*\n|\n)*?[ \t]+rules:", code)
    has_rule = re.search(r"""(?<!!= ["'])merge_request|if:.*\$CI_MERGE_REQUEST_I?ID""", code)
    if has_rule and not has_workflow:  # a workflow's rules hold for every job
        lines += ["rules:", '  - if: $CI_PIPELINE_SOURCE == "merge_request_event"']
    else:
        lines.append("# It has no rules, so that it runs in the same pipeline as your other jobs.")
    return lines
