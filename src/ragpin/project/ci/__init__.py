"""The CI jobs that `ragpin init` writes."""

import re
import sys
from importlib import resources
from pathlib import Path, PurePosixPath

FORGES = ("github", "gitlab")


def job(template: str, folder: str, install: str, python: str | None = None) -> str:
    """For a project in this folder of its repository."""
    values = {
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
