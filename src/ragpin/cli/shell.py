"""What all commands share: results on stdout, progress on stderr, and three exit codes."""

import atexit
import gc
import io
import logging
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ragpin.errors import UserError
from ragpin.progress import log
from ragpin.text.printable import printable

if TYPE_CHECKING:
    from ragpin.pipeline.runner import Runner
    from ragpin.project.layout import Project
    from ragpin.report.blocks import Block

FILE = click.Path(path_type=Path, exists=True, dir_okay=False)


def _floors(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    pairs = (floor.partition("=") for floor in given)
    return {name: click.FloatRange(0, 1)(value, param, ctx) for name, _, value in pairs}


def _changes(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    from ragpin.project.params import parse_yaml

    pairs = (change.partition("=") for change in given)
    return {key: parse_yaml(f"value: {value}", key)["value"] for key, _, value in pairs}


set_option = click.option(
    "-S",
    "--set",
    "changes",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_changes,
    help="Set a param.",
)
floors_option = click.option(
    "--min",
    "floors",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_floors,
    help="A floor for a measure.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class _Notes(logging.Handler):
    """Prints log messages on stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        colour = "yellow" if record.levelno >= logging.WARNING else None
        click.secho(printable(record.getMessage()), fg=colour, err=True)


class Shell(click.Group):
    """The command group. It turns every error into a message and exit code 2."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        # Windows gives a pipe or a file a legacy encoding, which lacks most characters.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                encoding = stream.encoding if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        log.handlers, log.propagate = [_Notes()], False
        log.setLevel(logging.INFO)
        try:
            for argument in ctx.args:
                if re.search("[\udc80-\udcff]", argument):
                    raise UserError(f"The argument {argument!r} is not UTF-8. Check your locale.")
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (UserError, OSError) as error:
            click.echo(f"{click.style('Error:', fg='red')} {printable(str(error))}", err=True)
        except (KeyboardInterrupt, click.Abort):
            click.echo("\nInterrupted.", err=True)
        except Exception:  # Python's own exit code, 1, would read as a regression
            import traceback

            traceback.print_exc()
        ctx.exit(2)


def quick_start(with_arrow: bool = True) -> None:
    """Tune a process that does one big job and ends. The savings below are in CPU time."""
    # A job makes many objects and hardly any cycles. This saves 35% of `eval` on 100,000 queries.
    gc.set_threshold(200_000)
    # Python would search for cycles as it shuts down. This saves 20% of the example's `chunk`.
    atexit.register(gc.freeze)
    if with_arrow and "pandas" not in sys.modules:
        import pyarrow

        # Arrow's first conversion imports pandas, only to ask whether it was given a DataFrame.
        # After this one it stops asking, and still imports pandas when something needs it.
        # On the example, that saves 40% of the `chunk` stage and about 10% of a cold `dvc repro`.
        refuser = _NoPandas()
        sys.meta_path.insert(0, refuser)
        try:
            pyarrow.array([])
        finally:
            sys.meta_path.remove(refuser)


class _NoPandas:
    """An import hook under which pandas seems not to be installed."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ImportError(name)


def project() -> "Project":
    from ragpin.project.layout import Project

    return Project.find()


def runner() -> "Runner":
    from ragpin.pipeline.runner import Runner

    return Runner(project())


def say(text: str) -> None:
    """Print a line, in which users' text cannot control the terminal."""
    click.echo(printable(text))


def show_blocks(blocks: Iterable["Block"]) -> None:
    from ragpin.report.terminal import render

    click.echo(render(blocks))


def show_json(value: object) -> None:
    from ragpin.report.data import to_json

    click.echo(to_json(value))


def show_result(value: object, blocks: Iterable["Block"], as_json: bool) -> None:
    """Print a value as JSON, or else the blocks that describe it."""
    if as_json:
        show_json(value)
    else:
        show_blocks(blocks)
