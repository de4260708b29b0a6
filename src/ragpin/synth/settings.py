"""The `synth` params."""

from typing import Annotated, Literal

import msgspec

from ragpin.models.settings import ModelSettings


class SynthSettings(ModelSettings, frozen=True):
    kind: Literal["none", "offline", "llm"] = "offline"
    count: Annotated[int, msgspec.Meta(ge=0)] = 200
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0

    def __post_init__(self) -> None:
        self.check("synth")
