"""Which files of a corpus are documents, given what Git and DVC know of them."""

from pathlib import Path

from ragpin.corpus.folders import list_documents
from ragpin.corpus.readers import Corpus, read_corpus
from ragpin.corpus.settings import CorpusSettings
from ragpin.formats.cache import Cache
from ragpin.project.dvc import dvc_file_of
from ragpin.project.git import Git
from ragpin.project.layout import Project


def read_documents(project: Project) -> Corpus:
    path, settings = project.corpus, project.params.corpus
    names = document_names(path, settings) if path.is_dir() else None
    return read_corpus(path, settings, names, lambda: Cache(project.scratch() / "parsed.sqlite"))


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


def dvc_files_of_corpus(project: Project) -> list[str]:
    """Name the .dvc files that track the corpus, or documents in it."""
    whole = dvc_file_of(project.corpus)
    files = [whole] if whole else sorted(project.corpus.rglob("?*.dvc"))
    return [project.relative(file) for file in files]
