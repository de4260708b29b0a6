"""Model files, from a folder or from the Hugging Face Hub."""

from pathlib import Path

from ragpin.errors import UserError, needs_extra


def model_folder(name: str, revision: str | None, files: list[str], needed: str) -> Path:
    """Return the model's folder. It is downloaded only if the cache lacks the `needed` file."""
    if Path(name).is_dir():
        folder = Path(name)
    else:
        folder = cached_folder(name, revision, needed) or _download(name, revision, files)
    if not any(folder.glob(needed)):
        raise UserError(f"The model {name} has no {needed}. Choose one that has.")
    return folder


def cached_folder(name: str, revision: str | None, needed: str) -> Path | None:
    """Return the model's folder in the local cache, which is named after its commit."""
    with needs_extra("dense"):
        from huggingface_hub import try_to_load_from_cache
    try:
        found = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:  # not a name that the Hub could have
        return None
    folder = Path(found).parent if isinstance(found, str) else None
    return folder if folder and any(folder.glob(needed)) else None


def _download(name: str, revision: str | None, files: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=files))
    except Exception as error:  # the Hub's client has many ways to fail
        raise UserError(
            f"The model {name!r} is no folder, and cannot be downloaded: {error}"
        ) from None
