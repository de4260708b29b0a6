"""The installed versions: recorded with results, and pinned for a new project."""

import json
import re
from collections import defaultdict
from importlib import metadata
from pathlib import Path

from ragpin.formats.records import read_text
from ragpin.project.wheel import build_wheel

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


def pin_files(root: Path, with_torch: bool) -> dict[Path, bytes | None]:
    """Return the requirements file, and a wheel where ragpin has no public URL. None deletes.

    Under the same ragpin, pins are only added, so that a bot's bump is not undone. Under another,
    ours are written anew. Lines for other packages always stay.
    """
    path, origin = root / REQUIREMENTS, _public_origin()
    files: dict[Path, bytes | None] = dict.fromkeys(root.glob("ragpin-*.whl"))
    if origin is None:
        wheel = build_wheel()
        files[root / wheel.name] = wheel.content
        origin = f"./{wheel.name}  # {wheel.source_hash}"
    lines = read_text(path).splitlines() if path.exists() else []
    pins = dependency_pins(with_torch)
    if origin in lines and all(map(Path.exists, files)):
        files, pinned = {}, {_package(line) for line in lines}
        lines += [pin for pin in pins if _package(pin) not in pinned]
    else:
        ours = {"ragpin", *map(_package, pins)}
        theirs = [line for line in lines if line != HEADER and _package(line) not in ours]
        lines = [HEADER, origin, *pins, *theirs]
    return files | {path: "".join(f"{line}\n" for line in lines).encode()}


def _package(line: str) -> str:
    """Return the canonical name of the package in a line of a requirements file."""
    if line.startswith("./ragpin-"):
        return "ragpin"
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", line.strip())[0]).lower()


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


def dependency_pins(with_torch: bool) -> list[str]:
    """Pin all that ragpin needs at the versions in use, each for the platforms that need it."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    installed = {str(canonicalize_name(package.name)) for package in metadata.distributions()}
    # For each package, the markers along each chain of requirements that leads to it.
    chains = defaultdict[str, set[frozenset[str]]](set)
    roots = ["ragpin", *_OPTIONAL, *(["torch"] if with_torch else [])]
    waiting = [(name, "", frozenset[str]()) for name in roots if name in installed]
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
