"""Putting the pipeline into a repository."""

import os
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ragpin.corpus.chunks import ChunkMap, chunk_corpus
from ragpin.corpus.readers import read_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.errors import UserError
from ragpin.labels.evalset import Query, Row, read_queries, rewrite
from ragpin.labels.lock import Lock
from ragpin.labels.pages import pages_of
from ragpin.labels.resolve import Resolver
from ragpin.measures.results import Results
from ragpin.project.files import write
from ragpin.project.git import Git
from ragpin.project.layout import Project
from ragpin.project.locks import encode_lock
from ragpin.project.scaffold import scaffold
from ragpin.project.template import template
from ragpin.project.transaction import Transaction
from ragpin.report.blocks import Block, Bullets, Heading, Paragraph
from ragpin.report.summary import summary_blocks
from ragpin.text.wording import count
from ragpin.workflows.gating import accept
from ragpin.workflows.migrate import Migrator
from ragpin.workflows.reproduce import reproduce
from ragpin.workflows.workspace import Workspace


@dataclass
class Created:
    project: Project
    queries: int
    unanchored: int
    results: Results | None


def init_example(root: Path, run: bool) -> Created:
    return init(root, template("data/corpus"), template("evals/evalset.jsonl"), run, copy=True)


def init(root: Path, corpus: Path, evalset: Path | None, run: bool, copy: bool = False) -> Created:
    """Everything is read and checked before the first file is written."""
    project = Project(root)
    if project.exists:
        raise UserError(f"{root} is a ragpin project already. Run there: dvc repro")
    git = Git(next(folder for folder in (root, *root.resolve().parents) if folder.is_dir()))
    top = git.top()
    if root.resolve().is_relative_to(corpus.resolve()):
        raise UserError(
            f"The corpus {corpus} would contain the project's own files. "
            "Name the folder that holds only the documents."
        )
    copy = copy or not corpus.resolve().is_relative_to(top or root.resolve())
    home = corpus
    if copy:
        home = root / "data/corpus" if corpus.is_dir() else root / "data" / corpus.name
    files = scaffold(
        project, Path(os.path.relpath(home.resolve(), root.resolve())).as_posix(), _base(git)
    )
    own_evalset = root / "evals/evalset.jsonl"
    evalset = evalset or (own_evalset if own_evalset.exists() else None)
    in_place = evalset is not None and evalset.resolve() == own_evalset.resolve()
    _refuse_to_overwrite(project, [*([home] * copy), *([own_evalset] * (not in_place))])

    queries = read_queries(evalset) if evalset else []
    unanchored = _unanchored(corpus, queries)

    root.mkdir(parents=True, exist_ok=True)
    if top is None:
        project.git.run("init", "--initial-branch", "main")
    _init_dvc(project, top)
    if copy:
        _copy(corpus, home)
    if unanchored:
        write(project.unanchored, rewrite(b"", added=unanchored.values()), durable=True)
    original = evalset.read_bytes() if evalset else b""
    write(own_evalset, rewrite(original, dict.fromkeys(unanchored)), durable=True)
    write(project.lock, encode_lock(Lock()))
    for path, text in files.items():
        write(path, text)
    results = None
    if run:
        Migrator(Workspace(project), Transaction(project)).save()
        reproduce(project)
        results = accept(project, "The first baseline")
    return Created(project, len(queries) - len(unanchored), len(unanchored), results)


def _base(git: Git) -> str:
    """The repository's default branch."""
    if remote := git.text("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("origin/")
    usual = (name for name in ("main", "master", "trunk", "develop") if git.commit(name))
    return next(usual, git.branch() or "main")


def _refuse_to_overwrite(project: Project, more: list[Path]) -> None:
    ours = (project.lock, project.baseline, project.synthetic, project.unanchored, project.means)
    for path in (*more, *ours, project.results, project.checksum, project.build):
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise UserError(f"{path} exists already. Move it away, or choose another folder.")


def _unanchored(corpus_path: Path, queries: list[Query]) -> dict[int, Row]:
    """The rows that cannot be placed, by line, each with the reason."""
    corpus = read_corpus(corpus_path)
    resolver = Resolver(pages_of(corpus), ChunkMap(chunk_corpus(corpus, ChunkSettings())))
    rows = {}
    for query in queries:
        findings = (resolver.locate(label) for label in query.labels)
        if failed := next((it for it in findings if not it.automatic), None):
            rows[query.source.line] = query.source.fields | {"reason": failed.reason}
    if queries and len(rows) == len(queries):
        first = queries[0].source
        raise UserError(
            f"{first.place}: {rows[first.line]['reason']} No row of this file fits the corpus: "
            f"check that its document IDs are paths below {corpus_path}."
        )
    return rows


def _init_dvc(project: Project, top: Path | None) -> None:
    """An existing DVC project keeps its own settings."""
    root = project.root.resolve()
    folders = [it for it in (root, *root.parents) if it.is_relative_to(top or root)]
    if any((folder / ".dvc").is_dir() for folder in folders):
        return
    write(root / ".dvc/config", "[core]\n    analytics = false\n    check_update = false\n")
    write(root / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")


def _copy(source: Path, target: Path) -> None:
    """Without hidden files, such as another repository's, and without the source's modes."""
    if not source.is_dir():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        return
    for child in source.iterdir():
        if not child.name.startswith("."):
            _copy(child, target / child.name)


def created_blocks(created: Created) -> Iterator[Block]:
    project = created.project
    yield Heading(f"Set up ragpin in {project.root.resolve()}", 1, "good")
    if created.results:
        yield from summary_blocks(created.results)
    if created.unanchored:
        yield Paragraph(
            f"{count(created.unanchored, 'row')} could not be anchored, and went to "
            f"{project.relative(project.unanchored)} with the reason.",
            "warning",
        )
    quoting = (project.evalset, project.lock, project.synthetic, project.migrations)
    yield Paragraph(
        "Nothing is committed. These files are meant for Git and quote the corpus: "
        f"{', '.join(map(project.relative, quoting))}."
    )
    steps = [] if project.root == Path() else [f"cd {shlex.quote(str(project.root))}"]
    if not created.results:
        steps += ["ragpin migrate", 'ragpin accept --reason "The first baseline"']
    steps += [
        'git add . && git commit -m "Add ragpin"',
        "After a change: dvc repro && ragpin gate",
    ]
    yield Heading("Next")
    yield Bullets(steps)
