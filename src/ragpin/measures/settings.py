"""The `context` and `score` params."""

from typing import Annotated

import msgspec

Limit = Annotated[int, msgspec.Meta(ge=1, le=10**9)] | None


class ContextSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """The first `k` hits reach the prompt, cut at `chars` characters."""

    k: Limit = 5
    chars: Limit = 4000


class ScoreSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    measures: tuple[str, ...] = ()
