"""Many requests to a team's own code, a bounded number at a time."""

import json
import shlex
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import getitem
from pathlib import Path
from queue import SimpleQueue
from threading import Event
from typing import Any, Protocol, TypeVar

from ragpin.errors import UserError
from ragpin.external.processes import OneShot, Resident
from ragpin.external.settings import CallSettings, Request
from ragpin.progress import track
from ragpin.text.wording import excerpt

T = TypeVar("T")


class Channel(Protocol):
    def ask(self, request: Request) -> bytes: ...
    def diagnostics(self) -> str: ...
    def finish(self) -> None: ...
    def close(self) -> None: ...


def call_all(
    settings: CallSettings, requests: list[Request], read: Callable[[Request, Any], T], cwd: Path
) -> list[T]:
    """The replies in the order of the requests, each passed through `read`.

    The first failure ends the work: a missing reply is never taken for an empty one.
    """
    channels = [_open(settings, cwd) for _ in range(settings.concurrency)]
    idle = SimpleQueue[Channel]()
    for channel in channels:
        idle.put(channel)
    stopped = Event()

    failures: list[UserError] = []

    def call(request: Request) -> T:
        channel = idle.get()
        try:
            if not stopped.is_set():
                return read(request, _parse(channel.ask(request), settings.field))
        except UserError as error:
            failures.append(UserError(f"{request.failure}: {error}{channel.diagnostics()}"))
            stopped.set()  # the channel may still be busy with this request
        finally:
            idle.put(channel)
        raise failures[0] if failures else UserError("The work was interrupted.")

    with ThreadPoolExecutor(settings.concurrency) as pool:
        try:
            replies = list(track(pool.map(call, requests), "Queries", len(requests)))
            for channel in channels:
                channel.finish()
            return replies
        finally:
            stopped.set()
            for channel in channels:
                channel.close()


def _open(settings: CallSettings, cwd: Path) -> Channel:
    if settings.kind == "http":
        from ragpin.external.http import Service

        return Service(settings)
    if settings.kind == "python":
        worker = [sys.executable, "-P", "-B", "-m", "ragpin.external.worker"]
        return Resident(
            [*worker, str(settings.target), settings.code or "."], cwd, settings.timeout
        )
    try:
        kind = Resident if settings.mode == "jsonl" else OneShot
        return kind(shlex.split(str(settings.cmd)), cwd, settings.timeout)
    except ValueError as error:
        raise UserError(f"cmd {settings.cmd!r}: {error}. Fix it in params.yaml.") from None


def _parse(reply: bytes, field: str | None) -> Any:
    try:
        return reduce(getitem, field.split(".") if field else [], json.loads(reply))
    except (KeyError, TypeError):
        raise UserError(f"its reply has no {field}. Check the param `field`.") from None
    except (ValueError, RecursionError):
        raise UserError(
            f"its reply is not JSON: {excerpt(reply.decode(errors='replace'), 200)!r}. "
            "Print only the reply on stdout, and logs on stderr."
        ) from None
