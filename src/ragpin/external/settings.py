"""How to reach a team's own code, and what to ask it."""

import re
from typing import Annotated, Any, NamedTuple

import msgspec

_NEEDED = {"python": ("target", "code"), "command": ("cmd", "code")}
OWN_KINDS = tuple(_NEEDED)
_SCRIPT = re.compile(r"\./(?!.*bin/).+|[^/].*\.(?:py|sh|[cm]?js|ts|rb|pl|php|R|jar)")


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

    def entry_files(self) -> list[str]:
        """Where in a project the function or the script may be."""
        if self.kind == "python":
            words = ["-m", str(self.target).partition(":")[0]]
        else:
            words = [word.strip("\"'") for word in (self.cmd or "").split()]
        if "-m" in words[:-1]:
            module = words[words.index("-m") + 1].replace(".", "/")
            return [f"{module}.py", f"{module}/__init__.py", f"{module}/__main__.py"]
        return [it for it in words if _SCRIPT.fullmatch(it)] if self.kind == "command" else []


class Request(NamedTuple):
    failure: str
    """How a message about this request begins."""
    fields: dict[str, Any]
    """A function's arguments, in order."""
    arguments: list[str]
    """The same for a command."""
