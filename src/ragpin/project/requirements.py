"""The installed versions: recorded with results, and pinned for a new project."""

import json
from importlib import metadata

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


def pinned_requirements() -> str:
    """ragpin from where it was installed, and all that it needs at the versions in use."""
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    versions: dict[str, str] = {}
    installed = {str(canonicalize_name(it.name)) for it in metadata.distributions()}
    seen, waiting = set(), [(name, "") for name in ("ragpin", *_OPTIONAL) if name in installed]
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        name, extra = wanted
        versions[name] = metadata.version(name)
        for needed in map(Requirement, metadata.requires(name) or []):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                waiting += [(canonicalize_name(needed.name), it) for it in ("", *needed.extras)]
    del versions["ragpin"]
    lines = [
        "# Every stage depends on this file, so an upgrade here reruns the pipeline.",
        f"ragpin{source()}",
        *(f"{name}=={version}" for name, version in sorted(versions.items())),
    ]
    return "\n".join(lines) + "\n"


def source() -> str:
    """The rest of a requirement line that installs this very ragpin (PEP 610)."""
    installed = metadata.distribution("ragpin")
    if not (recorded := installed.read_text("direct_url.json")):
        return f"=={installed.version}"
    origin = json.loads(recorded)
    if vcs := origin.get("vcs_info"):
        return f" @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f" @ {origin['url']}"
