"""The runner gives any stage's output: for the workspace or a commit, with any params.

An output is taken from memory, or from its file, or else computed. What decides is its expected
fingerprint, which is worked out from the table without running its stage. Only the cheap outputs
that are known by their content, such as the snapshot, are made along the way.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ragpin.errors import UserError
from ragpin.pipeline.fingerprint import merge, outdated
from ragpin.pipeline.sources import paths_of
from ragpin.pipeline.stage import Fingerprint, Output, Stage
from ragpin.pipeline.table import stages
from ragpin.project.layout import Project
from ragpin.project.revisions import checked_out
from ragpin.project.stored import present

T = TypeVar("T")


class Made(NamedTuple):
    """An output's value, with the fingerprint of what it came from."""

    value: Any
    fingerprint: Fingerprint


Memo = dict[Output[Any], tuple[Fingerprint, Made]]
"""The latest value of each output, with the expected fingerprint that it was made under."""


class Runner:
    """A runner writes nothing but caches, unless it is told to `save` or to `recompute`."""

    def __init__(self, project: Project, memo: Memo | None = None) -> None:
        self.project = project
        self.stages = stages(project)
        self.memo = {} if memo is None else memo
        self.given: dict[Output[Any], Made] = {}
        """Outputs that are taken as they are, whatever their fingerprint."""
        self._producers = {out: stage for stage in self.stages.values() for out in stage.outputs}
        self._recomputed: set[Output[Any]] = set()
        self._own: dict[str, Fingerprint] = {}

    def __getitem__(self, output: Output[T]) -> T:
        return self.made(output).value

    def with_params(self, changes: dict[str, Any]) -> "Runner":
        """Return a runner for other params, which shares all that they leave unchanged."""
        runner = Runner(self.project.with_params(changes), self.memo)
        runner.given = dict(self.given)
        return runner

    @contextmanager
    def at(self, commit: str) -> Iterator["Runner"]:
        """Yield a runner for the project as a commit has it."""
        with checked_out(self.project, commit) as project:
            yield Runner(project)

    def forget_sources(self) -> None:
        """Take the fingerprints of the sources anew, after the project's view has changed."""
        self._own.clear()

    def made(self, output: Output[Any]) -> Made:
        if output in self.given:
            return self.given[output]
        expected = self.expected(output)
        if output not in self.memo or self.memo[output][0] != expected:
            found = self._current_file(output, expected)
            made = {output: found} if found else self.execute(self._producers[output], self.made)
            self.memo |= {each: (expected, value) for each, value in made.items()}
        return self.memo[output][1]

    def recompute(self, output: Output[Any]) -> Made:
        """Run every stage that an output needs, trusting no file that a stage has written.

        Outputs are saved, since a team's code may read them. Files for Git go to data/build/record.
        """
        if output not in self._recomputed:
            stage = self._producers[output]
            if output not in self.given:
                self.given |= self.execute(stage, self.recompute)
            for each in stage.outputs:
                root, record = self.project.root, self.project.build / "record"
                paths = [
                    (root if file.kept == "in DVC" else record) / file.path for file in each.files
                ]
                for path in filter(Path.is_symlink, paths):
                    path.unlink()  # it leads into DVC's cache
                each.save(paths, *self.given[each])
            self._recomputed.update(stage.outputs)
        return self.given[output]

    def expected(self, output: Output[Any]) -> Fingerprint:
        """Return the fingerprint that an output would have if it were made now."""
        upstream = self.upstream(output)
        parts = [self._of_sources(stage) for stage in upstream.values()]
        for stage in upstream.values():
            # An input that is known by its content has to be made first. That can be skipped if
            # its stage is upstream through another output, since the stage's sources count then.
            others = [each for each in stage.inputs if self._producers[each].name not in upstream]
            parts += [self.made(each).fingerprint for each in others]
        return merge(*parts)

    def upstream(self, output: Output[Any]) -> dict[str, Stage]:
        """Return the output's stage, and those whose fingerprints it inherits."""
        stage = self._producers[output]
        found = {stage.name: stage}
        for earlier in stage.inputs:
            if not earlier.known_by_content:
                found |= self.upstream(earlier)
        return found

    def execute(self, stage: Stage, get: Callable[[Output[Any]], Made]) -> dict[Output[Any], Made]:
        """Run a stage on the inputs that `get` gives."""
        inputs = {output: get(output) for output in stage.inputs}
        own = {name: value for name, value in self._of_sources(stage).items() if value is not None}
        returned = stage.run(_Declared(self.project, inputs))
        values = {output: returned[output] for output in stage.outputs}
        described = {output: output.describe(value) for output, value in values.items()}
        made = {output: Made(value, described[output]) for output, value in values.items()}
        if inheriting := [output for output in values if not output.known_by_content]:
            whole = merge(own, *(each.fingerprint for each in inputs.values()), *described.values())
            made |= {output: Made(values[output], whole) for output in inheriting}
        return made

    def load(self, output: Output[Any]) -> Made:
        """Read an output as it was last saved, however old that is."""
        assert output.load
        self.project.git.provide(paths := self._paths(output))
        present(paths[0])
        return Made(*output.load(paths))

    def save(self, output: Output[Any], made: Made) -> None:
        output.save(self._paths(output), *made)

    def _paths(self, output: Output[Any]) -> list[Path]:
        return [self.project.root / file.path for file in output.files]

    def _current_file(self, output: Output[Any], expected: Fingerprint) -> Made | None:
        if output.load and not output.known_by_content:
            with suppress(UserError):
                if not outdated((made := self.load(output)).fingerprint, expected):
                    return made
        return None

    def _of_sources(self, stage: Stage) -> Fingerprint:
        if stage.name not in self._own:
            for source in stage.sources:
                self.project.git.provide(paths_of(source, self.project))
            parts = (source.fingerprint(self.project) for source in stage.sources)
            self._own[stage.name] = merge(*parts)
        return self._own[stage.name]


class _Declared:
    """The inputs of a stage. It can read no others, so the table cannot be incomplete."""

    def __init__(self, project: Project, inputs: dict[Output[Any], Made]) -> None:
        self.project = project
        self._inputs = inputs

    def __getitem__(self, output: Output[T]) -> T:
        return self._inputs[output].value
