"""From a folder or a file of documents to their texts."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ragpin.errors import UserError, choices
from ragpin.progress import log, track
from ragpin.text.records import as_id, field_name, parse_jsonl, read_text, unix_lines
from ragpin.text.wording import count, some

Corpus = dict[str, str]
"""Texts by document ID, in the order of their IDs."""

TEXT_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text")


def read_corpus(path: Path) -> Corpus:
    if not path.exists():
        raise UserError(f"The corpus {path} does not exist. Check corpus.path, or run: dvc pull")
    texts: Corpus = {}
    places: dict[str, str] = {}
    for place, doc_id, text in _folder(path) if path.is_dir() else _table(path):
        if doc_id in texts:
            raise UserError(
                f"{place}: the document ID {doc_id!r} is already used at {places[doc_id]}. "
                "Give each document its own ID."
            )
        places[doc_id] = place
        texts[doc_id] = unix_lines(text)
    empty = [doc_id for doc_id, text in texts.items() if not text or text.isspace()]
    if len(empty) == len(texts):
        raise UserError(
            f"The corpus {path} holds no text. Add documents ({', '.join(TEXT_SUFFIXES)}), "
            "or point corpus.path at them."
        )
    if empty:
        log.info("%s: %s", count(len(empty), "empty document"), some(empty))
    return dict(sorted(texts.items()))


def _folder(root: Path) -> Iterator[tuple[str, str, str]]:
    names, skipped = [], Counter[str]()
    for name in _walk(root):
        suffix = Path(name).suffix.lower()
        if suffix in TEXT_SUFFIXES:
            names.append(name)
        else:
            skipped[suffix or "no suffix"] += 1
    if skipped:
        kinds = some(f"{suffix}: {n}" for suffix, n in skipped.most_common())
        log.info("Skipped %s of other types (%s)", count(skipped.total(), "file"), kinds)
    for name in track(names, "Reading documents", len(names)):
        path = root / name
        yield str(path), unicodedata.normalize("NFC", name), read_text(path)


def _walk(folder: Path, prefix: str = "") -> Iterator[str]:
    """POSIX paths of the files below `folder`, leaving out hidden ones."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            yield prefix + entry.name
        elif entry.is_symlink():
            raise UserError(
                f"{entry.path} links to a folder, and DVC would not see changes behind the link. "
                "Put the folder itself there."
            )
        else:
            yield from _walk(Path(entry.path), f"{prefix}{entry.name}/")


def _table(path: Path) -> Iterator[tuple[str, str, str]]:
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise UserError(f"{path} is not a corpus. Give a folder of documents or a JSONL file.")
    for place, _, row in parse_jsonl(read_text(path), path):
        fields = {field_name(name): value for name, value in row.items()}
        for needed in ("id", "text"):
            if needed not in fields:
                raise UserError(f"{place}: there is no {needed!r} field.{choices(needed, row)}")
        text = fields["text"] or ""
        if not isinstance(text, str):
            raise UserError(f"{place}: text is {text!r}. Give a string.")
        yield place, as_id(fields["id"], place, "id"), text
