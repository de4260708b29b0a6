"""How to reach a team's own code, and what to ask it."""

from typing import Annotated, Any, NamedTuple

import msgspec

_NEEDED = {"python": ("target", "code"), "command": ("cmd", "code")}


class CallSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    kind: str
    code: str | None = None
    target: str | None = None
    cmd: str | None = None
    timeout: Annotated[float, msgspec.Meta(gt=0, le=86_400)] = 120
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=256)] = 1

    def check(self, section: str) -> None:
        for field in _NEEDED.get(self.kind, ()):
            if not getattr(self, field):
                raise ValueError(f"{section}.kind {self.kind!r} needs {section}.{field}. Add it")


class Request(NamedTuple):
    failure: str
    """How a message about this request begins."""
    fields: dict[str, Any]
    """A function's arguments, in order."""
    arguments: list[str]
    """The same for a command."""
