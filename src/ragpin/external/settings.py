"""How to reach a team's own code, and what to ask it."""

import re
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from ragpin.external.imports import module_files
from ragpin.external.keys import KeyName, Url

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Concurrency = Annotated[int, msgspec.Meta(ge=1, le=256)]

# The param that says where to find a team's own code, for each kind that calls some.
ADDRESSES = {"python": "target", "command": "cmd", "http": "url"}
_SCRIPT = re.compile(r"\./(?!.*bin/).+|[^/].*\.(?:py|sh|[cm]?js|ts|rb|pl|php|R|jar)")


def check_address(settings: Any, section: str, addresses: dict[str, str] = ADDRESSES) -> None:
    """Refuse an address that the kind would ignore: the work would silently go elsewhere."""
    kind = settings.kind
    for owner, name in addresses.items():
        if getattr(settings, name, None) and kind not in (owner, "none"):
            fix = f"Set {section}.kind to {owner}, or remove it"
            if name == "url" and kind == "llm":
                fix = f"For a model's server, write {section}.base_url"
            raise ValueError(f"{section}.kind {kind!r} would ignore {section}.{name}. {fix}")
    if kind in ADDRESSES and not getattr(settings, ADDRESSES[kind]):
        raise ValueError(f"{section}.kind {kind!r} needs {section}.{ADDRESSES[kind]}. Add it")


class CallSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    kind: str
    code: str | None = None
    target: str | None = None
    cmd: str | None = None
    mode: Literal["once", "jsonl"] | None = None
    url: Url | None = None
    api_key_env: KeyName | None = None
    field: str | None = None
    """Where in a JSON reply the result is, as a dotted path."""
    timeout: Seconds = 120
    concurrency: Concurrency = 1

    def check(self, section: str) -> None:
        check_address(self, section)

    @property
    def is_own(self) -> bool:
        return self.kind in ADDRESSES

    def entry_files(self) -> list[str]:
        """Where in a project the function or the script may be."""
        if self.kind == "python":
            return module_files(str(self.target))
        words = [word.strip("\"'") for word in (self.cmd or "").split() if self.kind == "command"]
        scripts = [word for word in words if _SCRIPT.fullmatch(word)]
        before = words[: words.index(scripts[0]) + 1] if scripts else words  # a later -m is theirs
        return module_files(before[before.index("-m") + 1]) if "-m" in before[:-1] else scripts


class Request(NamedTuple):
    failure: str
    """How a message about this request begins."""
    fields: dict[str, Any]
    """A function's arguments in order, and the JSON that a service or a resident command gets."""
    arguments: list[str] | None = None
    """For a command that runs once. Without them, it gets the JSON on stdin."""
    key: str = ""
