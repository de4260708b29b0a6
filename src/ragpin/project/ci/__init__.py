"""The CI jobs that `ragpin init` writes."""

import re
import sys
from importlib import resources
from pathlib import Path, PurePosixPath

FORGES = ("github", "gitlab")


def job(
    template: str, folder: str, install: str, python: str | None = None, gitlab_ci: str = ""
) -> str:
    """Fill a template for a project in this folder. `gitlab_ci` is the team's own GitLab file."""
    values = {
        "PLACEMENT": _placement(gitlab_ci),
        "NAME": job_name(folder),
        "FOLDER": folder,
        "REPORT": str(PurePosixPath(folder, "data/build/report")),
        "INSTALL": install,
        "PYTHON": python or f"{sys.version_info.major}.{sys.version_info.minor}",
    }
    text = resources.files(__name__).joinpath(f"{template}.yml.in").read_text("utf-8")
    return re.sub(r"__([A-Z]+)__", lambda name: values[name[1]], text)


def job_name(folder: str) -> str:
    return "-".join(["ragpin", *re.findall(r"[A-Za-z0-9]+", folder)])


def job_path(forge: str, top: Path, folder: str) -> Path:
    if forge == "github":
        return top / f".github/workflows/{job_name(folder)}.yml"
    main = top / ".gitlab-ci.yml"
    return top / f".gitlab/{job_name(folder)}.yml" if main.exists() else main


def _placement(gitlab_ci: str) -> str:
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
    return "\n".join(f"  {line}" for line in lines)
