"""Reaching an OpenAI-compatible server, without letting its key out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ragpin.errors import UserError
from ragpin.external.keys import key_from, without_key
from ragpin.text.wording import excerpt

if TYPE_CHECKING:
    import openai

DEFAULT_URL = "https://api.openai.com/v1"
DEFAULT_KEY_ENV = "OPENAI_API_KEY"
RETRIES = 3
CHARS_PER_TOKEN = 4  # the usual rate for English


def key_env(base_url: str | None, api_key_env: str | None) -> str | None:
    """OpenAI's key goes to OpenAI alone, unless the params say otherwise."""
    return api_key_env or (
        DEFAULT_KEY_ENV if (base_url or DEFAULT_URL).startswith(DEFAULT_URL) else None
    )


def connect(base_url: str | None, api_key_env: str | None, timeout: float) -> "openai.OpenAI":
    import openai

    name = key_env(base_url, api_key_env)
    key = key_from(name) if name else "none"
    return openai.OpenAI(
        base_url=base_url or DEFAULT_URL, api_key=key, timeout=timeout, max_retries=RETRIES
    )


@contextmanager
def explained(client: "openai.OpenAI") -> Iterator[None]:
    import openai

    try:
        yield
    except openai.OpenAIError as error:
        said = excerpt(without_key(str(error), client.api_key), 400)
        raise UserError(
            f"{client.base_url} failed: {said} Check the server, the model and the key."
        ) from None
