"""Where a project keeps its files. The stages name the rest, in `pipeline/stages`."""

import copy
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec

from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.formats.files import write
from ragpin.formats.records import read_text
from ragpin.labels.evalset import Query, read_queries
from ragpin.labels.lock import Lock
from ragpin.models.settings import ModelUse
from ragpin.project.git import Git
from ragpin.project.params import Params, check_params, overridden, parse_yaml
from ragpin.retrieval.settings import IndexSettings

if TYPE_CHECKING:
    from ragpin.models.client import Client

LOCK = "evals/labels.lock.jsonl"
REJECTED = "evals/rejected.jsonl"


class Project:
    """A view of a project's files at one moment: the params and the eval set are read once."""

    def __init__(self, root: Path, git: Git | None = None, origin: "Project | None" = None) -> None:
        self.root = root
        self.git = git or Git(root)
        self.origin = origin
        """For the copy of a commit, the workspace whose caches it shares."""
        self.params_file = root / "params.yaml"
        self.pipeline = root / "dvc.yaml"
        self.dvc_lock = root / "dvc.lock"
        self.cache = root / ".ragpin"
        self.journal = self.cache / "journal"
        self.build = root / "data/build"
        self.report = self.build / "report"
        self.unanchored = root / "evals/unanchored.jsonl"
        self.rejected = root / REJECTED
        self.ratings = root / "evals/calibration.jsonl"
        self.lock = root / LOCK
        self.migrations = root / "evals/migrations"
        self.baseline = root / "evals/baseline.jsonl"
        self.calibrations = root / "evals/calibration.history.jsonl"
        self.model_use: ModelUse = "needed"
        self.unreached: set[str] = set()
        """Why optional models could not be asked."""
        self.travelled_lock: Lock | None = None
        """This takes the place of the lock file, once that was carried forward to a base."""
        self.reuses_own_replies = True
        """Whether earlier replies of a team's own code may stand in for running it."""
        self.digests: dict[str, str] = {}
        """The hashes of the files and folders that were hashed so far, by path."""

    @classmethod
    def find(cls) -> "Project":
        if project := cls.nearest():
            return project
        raise UserError("There is no ragpin project here. Change to one, or run: ragpin init")

    @classmethod
    def nearest(cls) -> "Project | None":
        """Return the project in or above the working folder, with paths relative to that folder."""
        here = Path.cwd()
        for folder in (here, *here.parents):
            if (project := cls(Path(os.path.relpath(folder)))).exists:
                return project
        return None

    @property
    def exists(self) -> bool:
        if self.lock.is_file() and self.params_file.is_file():
            return True
        return self.pipeline.is_file() and b"ragpin stage" in self.pipeline.read_bytes()

    @cached_property
    def params(self) -> Params:
        return check_params(self._written_params, self.params_file)

    @cached_property
    def _written_params(self) -> dict[str, Any]:
        return parse_yaml(read_text(self.params_file), self.params_file)

    def with_params(self, changes: dict[str, Any]) -> Self:
        """Return the same project with other values for some dotted keys."""
        values = overridden(self._written_params, changes)
        changed = copy.copy(self)
        changed._written_params = values
        changed.params = check_params(values, "params.yaml with your changes")
        return changed

    @property
    def corpus(self) -> Path:
        return self.root / self.params.corpus.path

    @property
    def evalset(self) -> Path:
        return self.root / self.params.labels.evalset

    @cached_property
    def labelled(self) -> list[Query]:
        """The queries of the eval set."""
        return read_queries(self.evalset)

    def scratch(self) -> Path:
        """Return the folder for caches. Copies of the project share that of the original."""
        if self.origin:
            return self.origin.scratch()
        folder, original = self.cache, os.environ.get("DVC_ROOT")
        if original and ".dvc/tmp" in self.root.resolve().as_posix():  # one of DVC's experiments
            folder = Path(original, ".ragpin")
        if not (folder / ".gitignore").exists():
            write(folder / ".gitignore", "*\n")
        return folder

    def named_path(self, param: str, name: str) -> Path:
        """Return the file or the folder that a param names, which must exist."""
        if not (path := self.root / name).exists():
            raise UserError(f"params.yaml: {param} names {name}, which does not exist. Correct it.")
        return path

    def embeddings(self) -> Cache:
        return Cache(self.scratch() / "embeddings.sqlite")

    def replies(self) -> Cache:
        return Cache(self.scratch() / "replies.sqlite")

    def client(self, section: str) -> "Client":
        from ragpin.models.client import Client

        return Client(
            getattr(self.params, section), section, self.replies(), self.model_use, self.unreached
        )

    @property
    def model_folder(self) -> Path | None:
        """The folder of the embedding model, where the params name one and not a download."""
        index = self.params.index
        if not index.model or index.base_url:
            return None
        self.git.provide([folder := self.root / index.model])
        return folder if folder.is_dir() else None

    @property
    def index_settings(self) -> IndexSettings:
        """The `index` params, with a model's folder as a path from the working folder."""
        index, folder = self.params.index, self.model_folder
        return msgspec.structs.replace(index, model=str(folder)) if folder else index

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()
