"""Putting the pipeline into a repository."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from ragpin.corpus.chunks import ChunkMap, chunk_corpus
from ragpin.corpus.readers import Corpus, read_corpus
from ragpin.corpus.settings import ChunkSettings
from ragpin.errors import UserError
from ragpin.labels.evalset import Row, parse_queries, rewrite
from ragpin.labels.importers import import_rows
from ragpin.labels.lock import Lock
from ragpin.labels.pages import pages_of
from ragpin.labels.resolve import Resolver
from ragpin.labels.unanchored import sort_out
from ragpin.project import ci
from ragpin.project.documents import document_names
from ragpin.project.dvc import dvc_file_of
from ragpin.project.files import write
from ragpin.project.git import Git
from ragpin.project.ignores import reveal
from ragpin.project.layout import Project
from ragpin.project.locks import encode_lock
from ragpin.project.params import check_params, parse_yaml
from ragpin.project.requirements import REQUIREMENTS, pin_files
from ragpin.project.scaffold import scaffold
from ragpin.project.template import template
from ragpin.project.transaction import Transaction
from ragpin.report.set_up import Created
from ragpin.text.records import parse_jsonl, read_text
from ragpin.text.tables import JSON_LINES
from ragpin.workflows.gating import accept
from ragpin.workflows.migrate import Migrator
from ragpin.workflows.reproduce import reproduce
from ragpin.workflows.workspace import Workspace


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
    """Everything is read and checked before the first file is written."""
    project = Project(root)
    git = Git(next(folder for folder in (root, *root.resolve().parents) if folder.is_dir()))
    repository = git.top()
    top = repository or root.resolve()
    _refuse_bad_places(project, git, corpus)
    copy = copy or not corpus.resolve().is_relative_to(top)
    home = root / "data" / ("corpus" if corpus.is_dir() else corpus.name) if copy else corpus
    changes = dict(options.params)
    changes |= (
        {"gate.base": base} if (base := _base(git)) != "main" and "gate.base" not in changes else {}
    )
    files = scaffold(project, changes | {"corpus.path": _posix(home, root)})
    params = check_params(parse_yaml(files[project.params_file], "--set"), "--set")
    jobs = _jobs(git, top, _posix(root, top), options.forge)

    own_evalset = root / "evals/evalset.jsonl"
    evalset = evalset or (own_evalset if own_evalset.exists() else None)
    in_place = evalset is not None and evalset.resolve() == own_evalset.resolve()
    _refuse_to_overwrite(project, [*[home] * copy, *[own_evalset] * (not in_place), *jobs])
    names = document_names(corpus, params.corpus) if corpus.is_dir() else None
    labels, unanchored = _labels(read_corpus(corpus, params.corpus, names), evalset)
    pins = pin_files(root)

    root.mkdir(parents=True, exist_ok=True)
    if repository is None:
        project.git.run("init", "--initial-branch", "main")
    _init_dvc(project, top)
    if copy:
        _copy(corpus, names, home, project.scratch() / "copy")
    if unanchored:
        write(project.unanchored, rewrite(b"", added=unanchored.values()), durable=True)
    write(own_evalset, labels, durable=True)
    write(project.lock, encode_lock(Lock()))
    project.rejected.touch()
    project.migrations.mkdir(exist_ok=True)
    for path, text in (jobs | files | pins).items():
        write(path, text)
    for_git = [own_evalset, project.lock, project.baseline, project.unanchored, project.migrations]
    for_git += [
        project.rejected,
        project.ratings,
        project.calibrations,
        *files,
        *pins,
        *project.results_files,
        *root.glob(".dvc/config"),
        *[home] * copy,
    ]
    revealed = reveal(project.git, for_git)

    results = None
    if options.run:
        Migrator(Workspace(project), Transaction(project)).save()
        reproduce(project)
        results = accept(project, "The first baseline")
    quoting = (
        own_evalset,
        project.lock,
        project.synthetic,
        project.answers,
        project.verdicts,
        project.migrations,
    )
    notes = _notes(project, home, [*jobs, *pins], revealed)
    documents = [home / name for name in names] if names else [home]
    ours = [*for_git, *jobs, *revealed, *documents, *root.glob(".dvc/.gitignore")]
    return Created(
        root,
        results,
        len(unanchored),
        list(map(project.relative, quoting)),
        notes,
        _git_add(project, ours),
    )


def _git_add(project: Project, ours: list[Path]) -> str:
    """Return a command that adds these files and folders, and no key that lies beside them."""
    wanted = {Path(os.path.abspath(path)) for path in ours}  # noqa: PTH100  (links stay links)
    untracked = Git(project.git.top() or project.root).untracked()
    if all(path in wanted or not wanted.isdisjoint(path.parents) for path in untracked):
        return "git add --all"
    # Without a first run, the results are yet to come.
    coming = {project.baseline, *project.results_files}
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


def _jobs(git: Git, top: Path, folder: str, forge: str | None) -> dict[Path, str]:
    origin = git.text("remote", "get-url", "origin") or ""
    forges = [it for it in ci.FORGES if it == forge or (not forge and it in origin)]
    install = f"pip install --requirement {REQUIREMENTS}"
    theirs = read_text(gitlab_ci) if (gitlab_ci := top / ".gitlab-ci.yml").exists() else ""
    return {
        ci.job_path(it, top, folder): ci.job(it, folder, install, gitlab_ci=theirs)
        for it in (forges if forges or forge else ci.FORGES)
    }


def _notes(project: Project, corpus: Path, written: list[Path], revealed: list[Path]) -> list[str]:
    notes = [
        f"{path} now has exceptions for ragpin's files, which it ignored." for path in revealed
    ]
    for path in written:
        if path.parent.name == ".gitlab":
            notes.append(f"Add to .gitlab-ci.yml: include: .gitlab/{path.name}")
        if path.suffix == ".whl":
            notes.append(
                "CI cannot reach the place that ragpin was installed from, so it installs "
                f"{path.name}, which is a copy of this ragpin. Commit it."
            )
    if dvc_file_of(corpus):
        notes.append("DVC tracks the corpus. Run dvc push, and give CI access to the remote.")
    elif project.git.ignored([corpus]):
        notes.append(f"Git ignores {corpus}, so CI cannot see it. Track it: dvc add {corpus}")
    return notes


def _base(git: Git) -> str:
    """The repository's default branch."""
    if remote := git.text("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("origin/")
    usual = (name for name in ("main", "master", "trunk", "develop") if git.commit(name))
    return next(usual, git.branch() or "main")


def _refuse_to_overwrite(project: Project, more: list[Path]) -> None:
    ours = (project.lock, project.baseline, project.unanchored, project.build)
    for path in (*more, *ours, *(it for it in project.results_files if it != project.dvc_lock)):
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise UserError(f"{path} exists already. Move it away, or choose another folder.")


def _labels(corpus: Corpus, path: Path | None) -> tuple[bytes, dict[int, Row]]:
    """The eval set, and the rows that cannot be anchored."""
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
    folders = [it for it in (root, *root.parents) if it.is_relative_to(top)]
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
