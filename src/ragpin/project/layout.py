"""Where a project keeps its files."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ragpin.errors import UserError
from ragpin.project.files import write
from ragpin.project.git import Git
from ragpin.project.params import Params, check_params, overridden, parse_yaml, read_params
from ragpin.retrieval.settings import IndexSettings
from ragpin.text.records import read_text

if TYPE_CHECKING:
    from ragpin.llm.cache import Cache
    from ragpin.llm.client import Client

PARTS = ("retrieval", "answers")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = Git(root)
        self.params_file = root / "params.yaml"
        self.pipeline = root / "dvc.yaml"
        self.dvc_lock = root / "dvc.lock"
        self.cache = root / ".ragpin"
        self.journal = self.cache / "journal"

        self.checksum = root / "data/corpus.snapshot.sha256"
        self.build = root / "data/build"
        self.snapshot = self.build / "corpus.snapshot.jsonl"
        self.chunks = self.build / "chunks.parquet"
        self.index = self.build / "index"
        self.synthetic_inputs = self.build / "synthetic.inputs.jsonl"
        self.queries = self.build / "queries.jsonl"
        self.labels = self.build / "labels.jsonl"
        self.run = self.build / "run.parquet"
        self.cases = self.build / "cases.jsonl"
        self.report = self.build / "report"

        self.synthetic = root / "evals/synthetic.jsonl"
        self.unanchored = root / "evals/unanchored.jsonl"
        self.rejected = root / "evals/rejected.jsonl"
        self.ratings = root / "evals/calibration.jsonl"
        self.lock = root / "evals/labels.lock.jsonl"
        self.migrations = root / "evals/migrations"
        self.baseline = root / "evals/baseline.jsonl"

        self.answers = root / "evals/answers.jsonl"
        self.verdicts = root / "evals/verdicts.jsonl"
        self.calibrations = root / "evals/calibration.history.jsonl"

        self.means = {part: root / f"metrics/{part}.json" for part in PARTS}
        self.results = {part: root / f"metrics/{part}.queries.jsonl" for part in PARTS}
        self.plots = root / "metrics/plots"

    @classmethod
    def find(cls) -> "Project":
        if project := cls.nearest():
            return project
        raise UserError("There is no ragpin project here. Change to one, or run: ragpin init")

    @classmethod
    def nearest(cls) -> "Project | None":
        """The project in or above the working folder. Paths stay relative, for short messages."""
        here = Path.cwd()
        for folder in (here, *here.parents):
            if (project := cls(Path(os.path.relpath(folder)))).exists:
                return project
        return None

    @property
    def exists(self) -> bool:
        return self.pipeline.is_file() and b"ragpin stage" in self.pipeline.read_bytes()

    @cached_property
    def params(self) -> Params:
        return read_params(self.params_file)

    def params_with(self, changes: dict[str, Any]) -> Params:
        """With other values for some dotted keys."""
        values = parse_yaml(read_text(self.params_file), self.params_file)
        return check_params(overridden(values, changes), "params.yaml with your changes")

    @property
    def corpus(self) -> Path:
        return self.root / self.params.corpus.path

    @property
    def evalset(self) -> Path:
        return self.root / self.params.labels.evalset

    @property
    def results_files(self) -> list[Path]:
        """What the pipeline writes for Git."""
        plots = (self.plots / f"{name}.csv" for name in ("recall_by_k", "context_recall_by_size"))
        return [
            self.dvc_lock,
            self.checksum,
            self.synthetic,
            self.answers,
            self.verdicts,
            *self.means.values(),
            *self.results.values(),
            *plots,
        ]

    def scratch(self) -> Path:
        """For caches. DVC's temporary copies of the project share that of the original."""
        original = os.environ.get("DVC_ROOT")
        folder = (
            Path(original, ".ragpin")
            if original and ".dvc/tmp" in self.root.resolve().as_posix()
            else self.cache
        )
        if not (folder / ".gitignore").exists():
            write(folder / ".gitignore", "*\n")
        return folder

    def embeddings(self) -> "Cache":
        from ragpin.llm.cache import Cache

        return Cache(self.scratch() / "embeddings.sqlite")

    def replies(self) -> "Cache":
        from ragpin.llm.cache import Cache

        return Cache(self.scratch() / "replies.sqlite")

    def client(self, section: str, estimating: bool = False) -> "Client":
        from ragpin.llm.client import Client

        return Client(getattr(self.params, section), section, self.replies(), estimating)

    def located(self, index: IndexSettings) -> IndexSettings:
        """With a model's folder as a path from the working folder."""
        folder = self.root / (index.model or "")
        return (
            msgspec.structs.replace(index, model=str(folder))
            if index.model and not index.base_url and folder.is_dir()
            else index
        )

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()
