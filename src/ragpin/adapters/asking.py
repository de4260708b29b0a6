"""Asking a team's own function, command or service."""

import json
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from ragpin.adapters.processes import Child, OneShot, Resident
from ragpin.adapters.requests import Home, Memory, Request
from ragpin.calls.pool import call_all
from ragpin.calls.settings import CallSettings
from ragpin.errors import UserError, prefixed
from ragpin.formats.cache import Cache
from ragpin.text.digest import digest
from ragpin.text.wording import excerpt

T = TypeVar("T")


def ask_all(
    settings: CallSettings,
    requests: list[Request],
    read: Callable[[Any], T],
    home: Home,
    memory: Memory | None = None,
) -> list[T]:
    """Return what `read` makes of each reply, in the order of the requests.

    The first failure ends the work, so a missing reply is never taken for an empty one. Replies
    stay in `memory` until the work is done, and those of a service with a `version` for good.
    """
    cache, identity = memory or (Cache(None), "")
    keys = [digest([identity, request.fields]) for request in requests]

    def read_reply(request: Request, reply: str) -> T:
        with prefixed(request.failure):
            return read(_parse(reply, settings.field))

    with _connection(settings, home) as send:

        def call(request: Request) -> str:
            with prefixed(request.failure):
                return send(request)

        by_key = dict(zip(keys, requests, strict=True))
        results = call_all(by_key, call, read_reply, cache, settings.concurrency, "Queries")
    if settings.version is None:
        cache.forget(keys)
    return [cast(T, results[key]) for key in keys]


@contextmanager
def _connection(settings: CallSettings, home: Home) -> Iterator[Callable[[Request], str]]:
    """Yield a function that sends one request, and that several threads may call at once."""
    if settings.kind == "http":
        from ragpin.calls.http import Endpoint

        endpoint = Endpoint(str(settings.url), settings.api_key_env, settings.timeout)
        yield lambda request: endpoint.post(request.fields)
        return
    children = [_child(settings, home) for _ in range(settings.concurrency)]
    idle = SimpleQueue[Child]()
    for child in children:
        idle.put(child)

    def send(request: Request) -> str:
        child = idle.get()
        try:
            return child.ask(request).decode(errors="replace")
        except UserError as error:
            raise UserError(f"{error}{child.diagnostics()}") from None
        finally:
            idle.put(child)

    try:
        yield send
        for child in children:
            child.finish()
    finally:
        for child in children:
            child.close()


def _child(settings: CallSettings, home: Home) -> Child:
    if settings.kind == "python":
        worker = [sys.executable, "-P", "-B", "-m", "ragpin.adapters.worker", str(settings.target)]
        return Resident([*worker, *home.import_folders], home, settings.timeout)
    try:
        command = shlex.split(str(settings.cmd))
    except ValueError as error:
        raise UserError(f"cmd {settings.cmd!r}: {error}. Fix it in params.yaml.") from None
    kind = Resident if settings.mode == "jsonl" else OneShot
    return kind(command, home, settings.timeout)


def _parse(reply: str, field: str | None) -> Any:
    try:
        return reduce(
            getitem, field.split(".") if field else [], json.loads(reply.lstrip("\ufeff"))
        )
    except (KeyError, TypeError):
        raise UserError(f"its reply has no {field}. Check the param `field`.") from None
    except (ValueError, RecursionError):
        raise UserError(
            f"its reply is not JSON: {excerpt(reply, 200)!r}. "
            "Print only the reply on stdout, and logs on stderr."
        ) from None
