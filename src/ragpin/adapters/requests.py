"""What a team's own code is asked, and where it runs."""

from pathlib import Path
from typing import Any, NamedTuple

from ragpin.formats.cache import Cache


class Request(NamedTuple):
    failure: str
    """How a message about this request begins."""
    fields: dict[str, Any]
    """A function's arguments in order, and the JSON that a service or a resident command gets."""
    arguments: list[str] | None = None
    """The arguments of a command that runs once. Without them, it gets the JSON on stdin."""


class Home(NamedTuple):
    """The folder that the code runs in, and the folders in which its modules are looked for."""

    root: Path
    import_folders: list[str]
    environment: dict[str, str]


class Memory(NamedTuple):
    """Where replies are kept, and a hash of the code and the params that gave them."""

    cache: Cache
    identity: str
