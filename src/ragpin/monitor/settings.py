"""The `monitor` params."""

from typing import Annotated

import msgspec


class MonitorSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A field's name may be a dotted path. Where none is given, the usual names are tried."""

    sample: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.15
    id: str | None = None
    time: str | None = None
    query: str | None = None
    contexts: str | None = None
    hits: str | None = None
    answer: str | None = None
    time_format: str | None = None
