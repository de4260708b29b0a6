"""Results for programs."""

import json

import msgspec


def to_json(value: object) -> str:
    """Return JSON in ASCII, so that no text in it can steer a terminal."""
    return json.dumps(msgspec.to_builtins(value), indent=2, allow_nan=False)
