"""The params that say how to reach a team's own code."""

from typing import Annotated, Any, Literal

import msgspec

from ragpin.calls.keys import KeyName, Url

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Concurrency = Annotated[int, msgspec.Meta(ge=1, le=256)]

# The param that says where to find a team's own code, for each kind that calls some.
ADDRESSES = {"python": "target", "command": "cmd", "http": "url"}
Paths = str | tuple[str, ...] | None


def as_list(paths: Paths) -> list[str]:
    return [paths] if isinstance(paths, str) else list(paths or ())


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
    code: Paths = None
    """Files that the code depends on, although Git ignores them."""
    ignore: Paths = None
    """Patterns of files that it does not depend on."""
    version: str | int | float | None = None
    """A service's replies are reused for as long as this stays the same."""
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

    @property
    def is_live(self) -> bool:
        """Tell whether it is a service that may change at any time, without a sign."""
        return self.kind == "http" and self.version is None
