"""Serves a team's Python function over JSON lines.

In a process of its own, the function can be timed out, and can crash or print without harm.
"""

import asyncio
import inspect
import json
import os
import pkgutil
import sys
from collections.abc import Iterator
from typing import Any


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy arrays and scalars
        return value.tolist()
    if isinstance(value, Iterator):
        return list(value)
    raise TypeError(f"Return strings, lists and dicts, not {type(value).__name__}")


def serve(target: str, *import_folders: str) -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr  # which prints any character, whatever the locale
    sys.path[:0] = import_folders
    function = pkgutil.resolve_name(target)
    with asyncio.Runner() as runner:
        for line in sys.stdin.buffer:
            reply = function(*json.loads(line).values())
            if inspect.iscoroutine(reply):
                reply = runner.run(reply)
            print(json.dumps(reply, default=_plain), file=replies, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
