"""What a server says that it read, and whether that was the whole prompt."""

import re
from typing import Any

# No server's context is smaller, so a lower count is a placeholder or leaves out a cached prompt.
SMALLEST_CONTEXT = 500
# Ollama cuts a prompt to its context, or to one token less. Contexts are powers of two.
USUAL_CONTEXTS = {2**power - spare for power in range(11, 19) for spare in (0, 1)}
# The margin is for tokenizers that join words.
LEAST_SHARE = 0.8

# Each match takes a token even from a tokenizer that was made for its script: a word, or three
# Chinese or Japanese characters.
_UNSPACED = "\u3040-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]{{1,3}}|[^\W_][^\s{_UNSPACED}]{{0,15}}")
# Some gateways count cached tokens apart from `prompt_tokens`.
_CACHED = ("cache_read_input_tokens", "cache_creation_input_tokens", "prompt_cache_hit_tokens")


def reported(usage: Any, name: str) -> int:
    """Return a count, or 0 where the server gave none."""
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) else 0


def fills_context(usage: Any) -> bool:
    """Tell whether the count is that of a cut prompt, which a whole one can have by chance."""
    return reported(usage, "prompt_tokens") in USUAL_CONTEXTS


def falls_short(message: str, usage: Any) -> bool:
    """Tell whether the server read fewer tokens than the message must have."""
    read = reported(usage, "prompt_tokens")
    if read < SMALLEST_CONTEXT:
        return False
    cached = reported(usage.get("prompt_tokens_details"), "cached_tokens")
    cached += sum(reported(usage, name) for name in _CACHED)
    return read + cached < LEAST_SHARE * len(_TOKEN.findall(message))
