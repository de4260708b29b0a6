"""The `synth` params."""

from typing import Annotated, Literal

import msgspec


class SynthSettings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    kind: Literal["none", "offline"] = "offline"
    count: Annotated[int, msgspec.Meta(ge=0)] = 200
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
