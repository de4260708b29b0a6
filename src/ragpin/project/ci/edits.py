"""Writing a CI job again without losing what a team has changed in it.

Our part of a file stands between two marks, and the first holds a hash of it. The hash leaves out
the version of Python and the places that are marked as the team's, which are carried over.
"""

import re

from ragpin.project.ci.jobs import Jobs
from ragpin.text.digest import digest

_BEGIN = (
    "# ragpin sync writes this. Edit only the version of Python, and the places that are yours."
)
_END = "# End of what ragpin sync writes."
_OUR_PART = re.compile(
    r"(?ms)^# ragpin sync writes this\..*?\[(\w+)\]\n(.*?)^" + re.escape(_END) + "\n?"
)
_THEIR_PLACE = re.compile(r"(?ms)(^ *# Yours, to [^\n]*\n)(.*?)(^ *# End of yours\.\n)")
_PYTHON = re.compile(r'(?<=python-version: ")[^"\n]+|(?<=image: python:)\S+')
# The jobs of release 0.1.0 had no marks. These are their hashes, for a project at the top.
_UNMARKED = ("7db23825", "2b262ee2", "7a09fdc4")


def marked(text: str) -> str:
    return f"{_BEGIN} [{_hash(text)}]\n{text}{_END}\n"


def outside(text: str, jobs: Jobs) -> str:
    """Return what a file holds besides our part."""
    return "" if _is_ours_unmarked(text, jobs) else _OUR_PART.sub("", text)


def rewritten(existing: str, fresh: str, jobs: Jobs) -> str | None:
    """Return the file with our part replaced, or None where that would lose an edit."""
    if found := _OUR_PART.search(existing):
        before, old, after = existing[: found.start()], found[2], existing[found.end() :]
        if _hash(old) != found[1]:
            return existing if _hash(fresh) == found[1] else None  # edited, but up to date
    elif not existing or _is_ours_unmarked(existing, jobs):
        before, old, after = "", existing, ""
    else:
        return None
    kept = {place[1].strip(): place[2] for place in _THEIR_PLACE.finditer(old) if place[2]}
    new = _THEIR_PLACE.sub(
        lambda place: place[1] + kept.pop(place[1].strip(), "") + place[3], fresh
    )
    if kept:  # its place is gone, as with a job that the params no longer ask for
        return None
    if python := _PYTHON.search(old):
        new = _PYTHON.sub(python[0], new)
    return before + marked(new) + after


def _hash(text: str) -> str:
    return digest(_PYTHON.sub("", _THEIR_PLACE.sub(r"\1\3", text)))[:8]


def _is_ours_unmarked(text: str, jobs: Jobs) -> bool:
    text = text.replace(f'"{jobs.report}', '"data/build/report').replace(f'"{jobs.folder}"', '"."')
    return _hash(text.replace(jobs.name, "ragpin")) in _UNMARKED
