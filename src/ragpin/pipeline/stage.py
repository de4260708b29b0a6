"""What a row of the stage table is made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from ragpin.project.layout import Project

T = TypeVar("T")

Fingerprint = dict[str, Any]
"""What something was made from: params by section, and hashes of content, each under a name."""


class Source(NamedTuple):
    """Params or files that people write, and that a stage reads."""

    fingerprint: Callable[[Project], Fingerprint]
    params: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """As dvc.yaml lists them, so `${corpus.path}` stands for the value of that param."""


class File(NamedTuple):
    path: str
    kept: Literal["in DVC", "in Git", "in Git and reused", "as metrics", "as a plot"] = "in DVC"
    options: Mapping[str, str] = {}
    """More of DVC's options for it, such as a plot's axes."""


@dataclass(frozen=True, eq=False)
class Output(Generic[T]):
    """A value that a stage makes. It is saved with its fingerprint, which the next stage inherits.

    So results name what they really came from, however DVC was run.
    """

    files: Sequence[File]
    """The first holds the value and its fingerprint. Any others show it in another form."""
    save: Callable[[list[Path], T, Fingerprint], None]
    load: Callable[[list[Path]], tuple[T, Fingerprint]] | None = None
    describe: Callable[[T], Fingerprint] = lambda value: {}
    """Gives what the value itself adds to the fingerprint."""
    known_by_content: bool = False
    """Its description is its whole fingerprint, so only a change of content reruns later stages."""
    notes: Callable[[T], Iterable[str]] = lambda value: ()
    """Gives what `ragpin stage` says about it."""


class Inputs(Protocol):
    """Gives the values of earlier stages' outputs."""

    project: Project

    def __getitem__(self, output: Output[T]) -> T: ...


Outputs = dict[Output[Any], Any]


@dataclass(frozen=True)
class Stage:
    name: str
    run: Callable[[Inputs], Outputs]
    sources: Sequence[Source]
    inputs: Sequence[Output[Any]]
    outputs: Sequence[Output[Any]]
    always_runs: bool = False
    """It reads something that DVC cannot watch."""
