"""Asking for JSON of a given shape, and reading what comes back."""

import json
import re
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from ragpin.calls.pool import Unusable

T = TypeVar("T")
Schema = dict[str, Any]


def record(**properties: Schema) -> Schema:
    """Return the schema of an object with exactly these fields, as strict mode wants it."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def text(longest: int) -> Schema:
    """Return the schema of a short text. With a limit in the thousands, llama.cpp fails."""
    return {"type": "string", "maxLength": longest}


@dataclass
class Prompt(Generic[T]):
    instructions: str
    data: str
    schema: Schema
    shape: type[T]
    """The reply is checked against this type, since some servers ignore the schema."""

    @property
    def messages(self) -> list[dict[str, str]]:
        schema = msgspec.json.encode(self.schema).decode()
        system = f"{self.instructions}\n\nReply with one JSON object of this schema:\n{schema}"
        return [{"role": "system", "content": system}, {"role": "user", "content": self.data}]


def as_data(**values: object) -> str:
    """Return JSON, in which a document cannot close its quotes and pass for an instruction."""
    return msgspec.json.encode(values).decode()


def content_of(body: Any) -> str:
    """Return the text of a chat completion, provided that the model finished it."""
    try:
        choice = body["choices"][0]
        content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
    except (AttributeError, IndexError, KeyError, TypeError):
        raise Unusable("the reply has no message") from None
    if refusal or choice.get("finish_reason") == "content_filter":
        raise Unusable("the model refused", str(refusal or ""))
    if choice.get("finish_reason") == "length":
        raise Unusable("the reply was cut off; raise max_tokens", str(content or ""))
    if not isinstance(content, str) or not content.strip():
        raise Unusable("the reply is empty")
    return content


def read_content(content: str, shape: type[T]) -> T:
    """Read the whole content as JSON, or else what follows the thinking, without fences."""
    *thinking, after_thinking = content.split("</think>", 1)
    if not thinking and content.lstrip().startswith("<think>"):
        after_thinking = ""  # a draft is no reply
    problem = "the reply is not JSON"
    fenced = re.search(r"```(?:json)?(.*)```", after_thinking, re.DOTALL | re.IGNORECASE)
    for candidate in (content, after_thinking, fenced[1] if fenced else ""):
        try:
            value = msgspec.json.decode(candidate, type=shape)
            json.loads(candidate, object_pairs_hook=_refuse_repeats)
            return value
        except msgspec.ValidationError as error:
            problem = f"the reply does not fit: {error}"  # or thinking began with a number
        except msgspec.DecodeError:
            continue
    raise Unusable(problem, content)


def _refuse_repeats(fields: list[tuple[str, Any]]) -> None:
    """Of two verdicts on one claim, a decoder would keep the last in silence."""
    if len(dict(fields)) < len(fields):
        raise msgspec.ValidationError("it gives a field twice")
