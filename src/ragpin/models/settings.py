"""The params of a section that may ask a model."""

from typing import Annotated, Literal

import msgspec

from ragpin.calls.keys import Url
from ragpin.calls.settings import CallSettings, Concurrency

OPENAI = "https://api.openai.com/v1"
CHARS_PER_TOKEN = 4  # the usual rate for English

# Without an optional model, a call fails and its answer is unscored. Estimated calls are not made.
ModelUse = Literal["needed", "optional", "estimated"]


def key_name(base_url: str | None, api_key_env: str | None) -> str | None:
    """Return the variable with a server's key. By default, OpenAI's goes to OpenAI alone."""
    is_openai = (base_url or OPENAI).startswith(OPENAI)
    return api_key_env or ("OPENAI_API_KEY" if is_openai else None)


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
        """Return the params that a committed row must have been made with to be reused."""
        return [self.kind, self.model, self.base_url, self.max_tokens]
