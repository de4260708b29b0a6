"""Putting the pipeline into a repository."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from ragpin.commands import sync
from ragpin.commands.accept import accept
from ragpin.commands.migrate import Migrator
from ragpin.commands.reproduce import reproduce
from ragpin.corpus.chunks import ChunkMap, chunk_corpus
from ragpin.corpus.readers import Corpus, read_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.errors import UserError
from ragpin.formats.files import write
from ragpin.formats.jsonl import Row, rewrite
from ragpin.formats.records import parse_jsonl, read_text
from ragpin.formats.tables import JSON_LINES
from ragpin.labels.evalset import parse_queries
from ragpin.labels.importers import import_rows
from ragpin.labels.lock import Lock
from ragpin.labels.resolve import Resolver
from ragpin.labels.unanchored import sort_out
from ragpin.locate.pages import pages_of
from ragpin.pipeline.runner import Runner
from ragpin.project.ci.jobs import FORGES
from ragpin.project.documents import document_names
from ragpin.project.dvc import dvc_file_of
from ragpin.project.git import Git
from ragpin.project.ignores import reveal
from ragpin.project.label_lock import encode_lock
from ragpin.project.layout import Project
from ragpin.project.params import check_params, parse_yaml
from ragpin.project.requirements import REQUIREMENTS
from ragpin.project.scaffold import new_params
from ragpin.project.template import template
from ragpin.project.transaction import writing
from ragpin.report.init import Created


class Options(NamedTuple):
    params: dict[str, object]
    """By dotted key."""
    forge: str | None
    run: bool


def init_example(root: Path, options: Options) -> Created:
    return init(root, template("data/corpus"), template("evals/evalset.jsonl"), options, copy=True)


def init(
    root: Path, corpus: Path, evalset: Path | None, options: Options, copy: bool = False
) -> Created:
    """Set a project up. Everything is read and checked before the first file is written."""
    project = Project(root)
    git = Git(next(folder for folder in (root, *root.resolve().parents) if folder.is_dir()))
    repository = git.top()
    top = repository or root.resolve()
    _refuse_bad_places(project, git, corpus)
    copy = copy or not corpus.resolve().is_relative_to(top)
    home = root / "data" / ("corpus" if corpus.is_dir() else corpus.name) if copy else corpus
    changes = options.params | {"corpus.path": _posix(home, root)}
    if (base := _base(git)) != "main":
        changes.setdefault("gate.base", base)
    params_text = new_params(project.params_file, changes)
    project.params = check_params(parse_yaml(params_text, "--set"), "--set")
    planned = sync.plan(project, top, _forges(git, options.forge))
    record = [root / name for name in sync.recorded_paths(project)]

    evalset = evalset or (project.evalset if project.evalset.exists() else None)
    new_files = [*planned.edited, *record[1:], root / REQUIREMENTS]
    if copy:
        new_files.append(home)
    if evalset is None or evalset.resolve() != project.evalset.resolve():
        new_files.append(project.evalset)
    _refuse_to_overwrite(project, new_files)
    names = document_names(corpus, project.params.corpus) if corpus.is_dir() else None
    labels, unanchored = _labels(read_corpus(corpus, project.params.corpus, names), evalset)

    root.mkdir(parents=True, exist_ok=True)
    if repository is None:
        project.git.run("init", "--initial-branch", "main")
    _init_dvc(project, top)
    if copy:
        _copy(corpus, names, home, project.scratch() / "copy")
    if unanchored:
        write(project.unanchored, rewrite(b"", added=unanchored.values()), durable=True)
    write(project.evalset, labels, durable=True)
    write(project.lock, encode_lock(Lock()))
    project.rejected.touch()
    project.migrations.mkdir(exist_ok=True)
    write(project.params_file, params_text)
    sync.carry_out(planned)
    decisions = [project.evalset, project.lock, project.baseline, project.unanchored]
    decisions += [project.migrations, project.rejected, project.ratings, project.calibrations]
    settings = [path for path in planned.contents if path.parent == root]
    for_git = [*decisions, *record, project.params_file, *settings, *root.glob(".dvc/config")]
    revealed = reveal(project.git, [*for_git, home] if copy else for_git)

    results = None
    if options.run:
        with writing(project) as transaction:
            Migrator(Runner(project), transaction).save()
        reproduce(project)
        results = accept(Runner(Project(root)), "The first baseline")
    documents = [home / name for name in names] if names else [home]
    ours = [*for_git, *planned.contents, *revealed, *documents, *root.glob(".dvc/.gitignore")]
    notes = [*planned.notes, *_notes(project, home, revealed)]
    return Created(root, results, len(unanchored), notes, _git_add(project, ours, record))


def _git_add(project: Project, ours: list[Path], record: list[Path]) -> str:
    """Return a command that adds these files and folders, and no key that lies beside them."""
    wanted = {Path(os.path.abspath(path)) for path in ours}  # noqa: PTH100  (links stay links)
    untracked = Git(project.git.top() or project.root).untracked()
    if all(path in wanted or not wanted.isdisjoint(path.parents) for path in untracked):
        return "git add --all"
    # Without a first run, the results are yet to come.
    coming = {project.baseline, *record}
    present = [path for path in dict.fromkeys(ours) if path.exists() or path in coming]
    ignored = {project.relative(path) for path in project.git.ignored(present)}
    names = [name for name in map(project.relative, present) if name not in ignored]
    write(listing := project.scratch() / "new-files", "".join(f"{name}\n" for name in names))
    return f"git --literal-pathspecs add --pathspec-from-file={project.relative(listing)}"


def _posix(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()


def _refuse_bad_places(project: Project, git: Git, corpus: Path) -> None:
    root = project.root
    if project.exists:
        raise UserError(f"{root} is a ragpin project already. Run there: dvc repro")
    if (root / "evals").resolve().is_relative_to(corpus.resolve()):
        raise UserError(
            f"The corpus {corpus} would contain the project's own files. "
            "Name the folder that holds only the documents."
        )
    if git.top() not in (None, root.resolve()) and git.ignored([root / "?"]):
        raise UserError(f"Git ignores {root}, so nothing in it could be committed. Choose another.")


def _forges(git: Git, chosen: str | None) -> list[str]:
    """Return the chosen forge, or else the one that `origin` names, or else all."""
    if chosen:
        return [chosen]
    origin = git.text("remote", "get-url", "origin") or ""
    return [forge for forge in FORGES if forge in origin] or list(FORGES)


def _notes(project: Project, corpus: Path, revealed: list[Path]) -> list[str]:
    notes = [
        f"{path} now has exceptions for ragpin's files, which it ignored." for path in revealed
    ]
    if dvc_file_of(corpus):
        notes.append("DVC tracks the corpus. Run dvc push, and give CI access to the remote.")
    elif project.git.ignored([corpus]):
        notes.append(f"Git ignores {corpus}, so CI cannot see it. Track it: dvc add {corpus}")
    return notes


def _base(git: Git) -> str:
    """Return the repository's default branch."""
    if remote := git.text("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("origin/")
    usual = (name for name in ("main", "master", "trunk", "develop") if git.commit(name))
    return next(usual, git.branch() or "main")


def _refuse_to_overwrite(project: Project, more: list[Path]) -> None:
    for path in (*more, project.lock, project.baseline, project.unanchored, project.build):
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise UserError(f"{path} exists already. Move it away, or choose another folder.")


def _labels(corpus: Corpus, path: Path | None) -> tuple[bytes, dict[int, Row]]:
    """Return the eval set, and the rows that cannot be anchored."""
    if path is None:
        return b"", {}
    resolver = Resolver(pages_of(corpus), ChunkMap(chunk_corpus(corpus, ChunkSettings())))
    records = import_rows(path, resolver.pages)
    anchored, unanchored = sort_out(resolver, parse_queries(records), path)
    if path.suffix in JSON_LINES and records == list(parse_jsonl(read_text(path), path)):
        return rewrite(
            path.read_bytes(), dict.fromkeys(unanchored)
        ), unanchored  # as it was written
    return rewrite(b"", added=(query.source.fields for query in anchored)), unanchored


def _init_dvc(project: Project, top: Path) -> None:
    """An existing DVC project keeps its own settings."""
    root = project.root.resolve()
    folders = [folder for folder in (root, *root.parents) if folder.is_relative_to(top)]
    if any((folder / ".dvc").is_dir() for folder in folders):
        return
    write(root / ".dvc/config", "[core]\n    analytics = false\n    check_update = false\n")
    write(root / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")


def _copy(source: Path, names: list[str] | None, target: Path, drafts: Path) -> None:
    """Copy a file, or these files of a folder. The target appears only once it is complete."""
    shutil.rmtree(drafts, ignore_errors=True)
    draft = drafts / target.name
    for name in [""] if names is None else names:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, draft / name)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(target)
