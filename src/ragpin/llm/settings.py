"""The params of a section that may ask a model."""

from typing import Annotated

import msgspec

from ragpin.external.keys import Url
from ragpin.external.settings import CallSettings, Concurrency


class ModelSettings(CallSettings, frozen=True):
    concurrency: Concurrency = 4
    model: str | None = None
    base_url: Url | None = None
    max_tokens: Annotated[int, msgspec.Meta(ge=1)] | None = None
    max_calls: Annotated[int, msgspec.Meta(ge=0)] = 2000

    def check(self, section: str) -> None:
        super().check(section)
        if self.kind == "llm" and not self.model:
            raise ValueError(f"{section}.kind 'llm' needs {section}.model. Add it")

    @property
    def identity(self) -> list[object]:
        """What a committed row must have been made with to be reused."""
        return [self.kind, self.model, self.base_url, self.max_tokens]
