"""The text of every document, in one file."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ragpin.corpus.readers import Corpus
from ragpin.formats.files import write
from ragpin.pipeline.stage import File, Fingerprint, Inputs, Output, Outputs
from ragpin.project.documents import read_documents
from ragpin.text.wording import count

if TYPE_CHECKING:
    from ragpin.locate.pages import Page

_PATH = "data/build/corpus.snapshot.jsonl"


class _Document(msgspec.Struct):
    id: str
    text: str


class Snapshot:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    def encode(self) -> bytes:
        documents = (_Document(doc_id, text) for doc_id, text in self.corpus.items())
        return msgspec.json.Encoder().encode_lines(documents)

    @cached_property
    def checksum(self) -> str:
        return hashlib.sha256(self.encode()).hexdigest()

    @cached_property
    def pages(self) -> dict[str, "Page"]:
        from ragpin.locate.pages import pages_of

        return pages_of(self.corpus)


def _save(paths: list[Path], snapshot: Snapshot, _: Fingerprint) -> None:
    write(paths[0], snapshot.encode())
    write(paths[1], f"{snapshot.checksum}  {_PATH}\n")


def _load(paths: list[Path]) -> tuple[Snapshot, Fingerprint]:
    content = paths[0].read_bytes()
    documents = msgspec.json.Decoder(_Document).decode_lines(content)
    snapshot = Snapshot({document.id: document.text for document in documents})
    return snapshot, {"corpus": hashlib.sha256(content).hexdigest()}


SNAPSHOT: Output[Snapshot] = Output(
    [File(_PATH), File("data/corpus.snapshot.sha256", "in Git")],
    _save,
    _load,
    describe=lambda snapshot: {"corpus": snapshot.checksum},
    known_by_content=True,
    notes=lambda snapshot: [count(len(snapshot.corpus), "document")],
)


def run(inputs: Inputs) -> Outputs:
    return {SNAPSHOT: Snapshot(read_documents(inputs.project))}
