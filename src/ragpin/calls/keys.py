"""Keys come from the environment, and reach no file, log or message."""

import os
import re
from typing import Annotated

import msgspec

from ragpin.errors import Unreachable

# Upper case only, so that a key that is pasted here is refused before it is committed.
KeyName = Annotated[str, msgspec.Meta(pattern=r"^[A-Z_][A-Z0-9_]*$")]
# With no user or password in it.
Url = Annotated[str, msgspec.Meta(pattern=r"^https?://[^@/\s]+(/\S*)?$")]


def key_from(name: str) -> str:
    key = os.environ.get(name, "").strip()
    if not key or not (key.isascii() and key.isprintable()):
        raise Unreachable(
            f"The environment variable {name} holds no key. Set it; in CI, as a secret."
        )
    return key


def without_key(text: str, key: str | None) -> str:
    """Take a key out of a message, in which a server may echo it whole or partly starred out."""
    if not key:
        return text
    return re.sub(rf"{re.escape(key)}|{re.escape(key[:3])}\S*\*{{3}}\S*", "[key]", text)
