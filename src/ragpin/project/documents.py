"""Which files of a corpus are documents, given what Git and DVC know of them."""

from pathlib import Path

from ragpin.corpus.folders import list_documents
from ragpin.corpus.readers import Corpus, read_corpus
from ragpin.corpus.settings import CorpusSettings
from ragpin.project.dvc import dvc_file_of
from ragpin.project.git import Git


def read_documents(path: Path, settings: CorpusSettings) -> Corpus:
    return read_corpus(path, settings, document_names(path, settings) if path.is_dir() else None)


def document_names(folder: Path, settings: CorpusSettings) -> list[str]:
    """List the documents, without the files that Git ignores in a corpus that it tracks.

    Generated queries and answers quote the documents, and are committed.
    """
    ignored = Git(folder).ignored_beside_tracked()

    def is_under_dvc(name: str) -> bool:
        return dvc_file_of(folder / name) is not None

    return list_documents(
        folder, settings, lambda name: name in ignored and not is_under_dvc(name), is_under_dvc
    )
