"""Content hashes that are the same on every machine."""

import msgspec
import xxhash

_CANONICAL = msgspec.json.Encoder(order="deterministic")


def digest(value: object) -> str:
    """Return sixteen hex digits for bytes, text, or anything that JSON can hold."""
    if isinstance(value, str):
        value = value.encode()
    return xxhash.xxh3_64_hexdigest(value if isinstance(value, bytes) else _CANONICAL.encode(value))
