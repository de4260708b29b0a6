"""The installed versions: recorded with results, and pinned for a new project."""

import json
import re
from collections import defaultdict
from importlib import metadata
from pathlib import Path

from ragpin.project.wheel import build_wheel
from ragpin.text.digest import digest

REQUIREMENTS = "requirements-ragpin.txt"
HEADER = "# Every stage depends on this file, so an upgrade here reruns the pipeline."
# The part of a marker that names extras, which means nothing in a requirements file.
_EXTRA = r'extra == "[^"]*"(?: or extra == "[^"]*")*'
_EXTRAS = re.compile(rf" and (?:\({_EXTRA}\)|{_EXTRA})|(?:\({_EXTRA}\)|{_EXTRA})(?: and )?")

_SHAPE_RESULTS = (
    "ragpin",
    "numpy",
    "pyarrow",
    "PyStemmer",
    "scikit-learn",
    "scipy",
)
# Pinned too where they are installed.
_OPTIONAL = (
    "distributed",
    "huggingface-hub",
    "onnxruntime",
    "tokenizers",
    "transformers",
    "dvc-azure",
    "dvc-gdrive",
    "dvc-gs",
    "dvc-hdfs",
    "dvc-oss",
    "dvc-s3",
    "dvc-ssh",
    "dvc-webdav",
)


def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in _SHAPE_RESULTS}


def pin_files(root: Path) -> dict[Path, bytes]:
    """Return the requirements file, and the wheel that it names where ragpin has no public URL."""
    files, line = {}, _public_origin()
    if line is None:
        name, wheel = build_wheel()
        files[root / name] = wheel
        line = f"./{name}  # {digest(wheel)}"
    lines = [HEADER, line, *dependency_pins()]
    return files | {root / REQUIREMENTS: "\n".join(lines).encode() + b"\n"}


def _public_origin() -> str | None:
    """Return the requirement that installs this very ragpin on another machine (PEP 610).

    It is never the bare name, since the project of that name on a package index is not ours.
    """
    origin = json.loads(metadata.distribution("ragpin").read_text("direct_url.json") or "{}")
    if origin.get("url", "file:").startswith("file:"):
        return None
    vcs = origin.get("vcs_info")
    url = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
    folder = origin.get("subdirectory")
    return f"ragpin @ {url}#subdirectory={folder}" if folder else f"ragpin @ {url}"


def dependency_pins() -> list[str]:
    """Pin all that ragpin needs at the versions in use, each for the platforms that need it."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    installed = {str(canonicalize_name(package.name)) for package in metadata.distributions()}
    # For each package, the markers along each chain of requirements that leads to it.
    chains = defaultdict[str, set[frozenset[str]]](set)
    waiting = [(name, "", frozenset[str]()) for name in ("ragpin", *_OPTIONAL) if name in installed]
    seen = set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        name, extra, markers = wanted
        chains[name].add(markers)
        for needed in map(Requirement, metadata.requires(name) or []):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                marker = _EXTRAS.sub("", str(needed.marker or ""))
                chain = markers | {marker} if marker else markers
                package = canonicalize_name(needed.name)
                waiting += [(package, option, chain) for option in ("", *needed.extras)]
    return [_pin(name, chains[name]) for name in sorted(chains.keys() - {"ragpin"})]


def _pin(name: str, chains: set[frozenset[str]]) -> str:
    from packaging.markers import Marker

    version = metadata.version(name).partition("+")[0]  # no index has a local build such as +cpu
    if frozenset() in chains:
        return f"{name}=={version}"
    conditions = (" and ".join(f"({marker})" for marker in sorted(chain)) for chain in chains)
    return f"{name}=={version} ; {Marker(' or '.join(sorted(conditions)))}"
