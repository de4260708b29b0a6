"""The `answer` and `judge` params."""

from typing import Annotated, Literal

import msgspec

from ragpin.models.settings import ModelSettings


class AnswerSettings(ModelSettings, frozen=True):
    kind: Literal["none", "extractive", "llm", "python", "command", "http"] = "extractive"
    prompt: str | None = None

    def __post_init__(self) -> None:
        self.check("answer")


class JudgeSettings(ModelSettings, frozen=True):
    kind: Literal["none", "llm", "local"] = "none"
    min_auc: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.7
    """`ragpin calibrate` accepts no less agreement with people than this."""

    def __post_init__(self) -> None:
        self.check("judge")
