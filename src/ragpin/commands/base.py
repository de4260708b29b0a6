"""The base of a change: the project as the revision that it is compared with has it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.gate.documents import CorpusChange
from ragpin.gate.pin import Pin
from ragpin.measures.names import Part
from ragpin.measures.results import Results
from ragpin.pipeline.fingerprint import outdated
from ragpin.pipeline.lookups import recomputed_results, saved_results
from ragpin.pipeline.runner import Runner
from ragpin.pipeline.sources import RAGPIN
from ragpin.pipeline.stages import code
from ragpin.pipeline.stages.labels import resolver_of
from ragpin.pipeline.stages.snapshot import SNAPSHOT
from ragpin.pipeline.table import RESULTS
from ragpin.progress import log
from ragpin.project.label_lock import read_lock
from ragpin.project.layout import Project
from ragpin.project.results import decode, encode
from ragpin.text.digest import digest

if TYPE_CHECKING:
    from ragpin.labels.migration import Migration

# The sections whose code each part of the results depends on.
_SECTIONS = {"retrieval": ("chunk", "retriever"), "answers": ("chunk", "retriever", "answer")}


class Base:
    """`runner` is None where the commit has no project that this ragpin can read."""

    def __init__(self, head: Runner, name: str, commit: str | None, runner: Runner | None) -> None:
        self.head = head
        self.name = name
        self.commit = commit
        self.runner = runner
        self.notes: list[str] = []
        """Where its results came from, and why any are missing."""

    @cached_property
    def pin(self) -> Pin | None:
        project = self.head.project
        if self.commit and (content := project.git.show(self.commit, project.baseline)):
            with suppress(UserError):
                return decode(content, Pin, project.baseline)
        return None

    @cached_property
    def corpus_change(self) -> CorpusChange | None:
        """How the documents differ from the base's, where they do and the base's can be read."""
        if self.runner is None:
            return None
        after = self.head[SNAPSHOT].corpus
        with suppress(UserError):
            before = self.runner[SNAPSHOT].corpus
            return CorpusChange(before, after) if before != after else None
        return None

    @cached_property
    def migration(self) -> "Migration | None":
        """The base's labels, placed in its own documents."""
        from ragpin.labels.migration import Migration

        if self.runner:
            with suppress(UserError):
                project = self.runner.project
                project.git.provide([project.evalset, project.lock])
                lock, resolver = read_lock(project), resolver_of(self.runner)
                return Migration(resolver, project.labelled, lock, project.params.chunk)
        return None

    def results(self, part: Part, head: Results | None = None) -> Results | None:
        """Return the base's record where it fits its files, and otherwise compute the base.

        `head` is what was just computed for the change, which serves if it changed nothing.
        """
        if self.runner is None:
            return None
        obstacle = self._why_not_rewound(self.runner, part)
        with suppress(UserError):
            record = saved_results(self.runner, part)
            if obstacle:
                self.notes.append(f"{obstacle}, so {self.name}'s record stands in for running it.")
            return record
        if obstacle:
            self.notes.append(f"{obstacle}, and {self.name}'s record of {part} is out of date.")
            return None
        try:
            return self._computed(self.runner, part, head)
        except UserError as error:
            self.notes.append(f"{self.name} cannot be computed: {error}")
            return None

    def _computed(self, runner: Runner, part: Part, head: Results | None) -> Results:
        project = runner.project
        if self.migration:
            still_open = {resolution.query_id for resolution in self.migration.undecided}
            project.labelled = [query for query in project.labelled if query.id not in still_open]
            runner.forget_sources()
        expected = runner.expected(RESULTS[part])
        key = digest([part, expected, RAGPIN.fingerprint(self.head.project)])
        cache = Cache(project.scratch() / "bases.sqlite")
        if cached := cache.get([key]):
            return decode(cached[key], Results, "The cached base")
        if head and not outdated(head.inputs, expected):
            results = head
        else:
            log.info("Computing %s of %s, whose record is out of date", part, self.name)
            project.model_use = "optional"
            results = recomputed_results(runner, part)
        if not (project.unreached or results.counts.get("unscored")):
            cache.put({key: encode(results)})
        return results

    def _why_not_rewound(self, runner: Runner, part: Part) -> str:
        for section in _SECTIONS[part]:
            settings = getattr(runner.project.params, section)
            if settings.kind == "http":
                return f"The service of `{section}` cannot be rewound"
            if code.runs_here(settings.kind) and code.beyond_git(self.head.project, settings):
                return f"The files that Git ignores under {section}.code cannot be rewound"
        return ""


@contextmanager
def base_of(head: Runner, revision: str | None) -> Iterator[Base]:
    name = revision or head.project.params.gate.base
    commit, runner, notes = _commit_of(head.project, name), None, []
    with ExitStack() as stack:
        if commit and head.project.git.show(commit, head.project.params_file) is not None:
            try:
                runner = stack.enter_context(head.at(commit))
            except UserError as error:
                notes.append(f"{name} cannot be computed: {error}")
        project = head.project
        same_params = runner and runner.project.params.corpus == project.params.corpus
        if runner and commit and same_params and project.git.has_unchanged(commit, project.corpus):
            runner.given[SNAPSHOT] = head.made(SNAPSHOT)  # so the documents are read only once
        base = Base(head, name, commit, runner)
        base.notes += notes
        yield base


def _commit_of(project: Project, revision: str) -> str | None:
    """Return the commit to compare with, or None for a branch before its first commit.

    For the base branch that is where this branch began, since what it gained later is no loss here.
    """
    git, branch = project.git, revision.removeprefix("origin/")
    commit = git.commit(revision)
    if commit is None and git.branch() != revision:
        git.refuse_if_no_repository()
        raise UserError(
            f"Git does not know the revision {revision!r}. Check the name, or fetch it: "
            f"git fetch --depth 1 origin +refs/heads/{branch}:refs/remotes/origin/{branch}"
        )
    if commit and branch == project.params.gate.base.removeprefix("origin/"):
        merging = filter(None, [git.commit("MERGE_HEAD")])
        return git.text("merge-base", commit, "HEAD", *merging) or commit
    return commit
