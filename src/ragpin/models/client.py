"""The one chat client, for any OpenAI-compatible server."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from ragpin.calls.deadline import TimedOut
from ragpin.calls.pool import Unusable, call_all
from ragpin.errors import Unreachable, UserError
from ragpin.formats.cache import Cache
from ragpin.models.replies import Prompt, content_of, read_content
from ragpin.models.settings import CHARS_PER_TOKEN, OPENAI, ModelSettings, ModelUse, key_name
from ragpin.models.usage import falls_short, fills_context, reported
from ragpin.progress import log
from ragpin.text.digest import digest
from ragpin.text.wording import count, excerpt

if TYPE_CHECKING:
    from ragpin.calls.http import Endpoint

T = TypeVar("T")

DEFAULT_MAX_TOKENS = 2048
# So many calls in a row that got no reply, each after its retries, mean a dead server.
MOST_FAILURES_IN_A_ROW = 5
# A whole prompt's count of tokens grows by this sentence, and a cut one's does not.
PADDING = "\nRead the whole message."


class Estimate(Exception):
    """A client that only estimates raises this, with what its first batch would have cost."""

    def __init__(self, calls: int, tokens: int) -> None:
        self.calls, self.tokens = calls, tokens


class Client:
    """Asks the model of one section of the params, within that section's budget."""

    def __init__(
        self,
        settings: ModelSettings,
        section: str,
        cache: Cache,
        use: ModelUse = "needed",
        unreached: set[str] | None = None,
    ) -> None:
        self.settings = settings
        self.section = section
        self.cache = cache
        self.use = use
        self.unreached = set() if unreached is None else unreached
        """The reason is added here when an optional model is out of reach."""
        self._why_unreached = ""
        self.url = settings.base_url or OPENAI
        self.spent = Counter[str]()
        self._options: dict[str, Any] = {"temperature": 0}
        self._failures = 0
        self._has_replied = False
        self._lock = Lock()

    def ask(self, prompts: list[Prompt[T]]) -> list[T | Unusable]:
        """Return each prompt's reply. A valid one is cached, and is never asked for again."""
        keys = [digest([self.url, self._request(prompt)]) for prompt in prompts]
        by_key, calls_before = dict(zip(keys, prompts, strict=True)), self.spent["calls"]
        concurrency, what = self.settings.concurrency, f"{self.section}: calls"
        try:
            replies = call_all(
                by_key, self._call, self._read, self.cache, concurrency, what, self._afford
            )
        finally:
            if self.spent["calls"] > calls_before:
                spent = ", ".join(f"{amount:,} {name}" for name, amount in self.spent.items())
                log.info("%s so far: %s", self.section, spent)
        return [replies[key] for key in keys]

    @cached_property
    def _endpoint(self) -> "Endpoint":
        from ragpin.calls.http import Endpoint

        key = key_name(self.settings.base_url, self.settings.api_key_env)
        url = f"{self.url.rstrip('/')}/chat/completions"
        return Endpoint(url, key, self.settings.timeout, retries_timeouts=True)

    def _afford(self, prompts: list[Prompt[T]]) -> None:
        """Announce the calls that are not cached, or raise an error if they exceed the budget."""
        chars = sum(len(message["content"]) for prompt in prompts for message in prompt.messages)
        tokens = chars // CHARS_PER_TOKEN
        if self.use == "estimated":
            raise Estimate(len(prompts), tokens)
        needs = f"{self.section} needs {count(len(prompts), 'call')} and about {tokens:,} tokens"
        try:
            url = self._endpoint.url
        except Unreachable as error:
            self._do_without(error)
            return
        if self.spent["calls"] + len(prompts) > self.settings.max_calls:
            raise UserError(f"{needs}. That is past {self.section}.max_calls; raise it to go on.")
        log.info("%s from %s", needs, url)

    def _do_without(self, error: Unreachable) -> None:
        """Go on without a model that is out of reach, unless it is needed."""
        if self.use == "needed":
            raise error
        self._why_unreached = f"The model of {self.section} was not asked. {error}"
        self.unreached.add(self._why_unreached)

    def _read(self, prompt: Prompt[T], content: str) -> T:
        value = read_content(content, prompt.shape)
        self._has_replied = True
        return value

    def _call(self, prompt: Prompt[T]) -> str:
        """Return the text of the reply, provided that the server read the whole prompt."""
        try:
            body = msgspec.json.decode(self._post(prompt))
        except msgspec.DecodeError:
            body = None
        usage = body.get("usage") if isinstance(body, dict) else None
        with self._lock:
            self._failures, self._has_replied = 0, True
            self.spent["calls"] += 1
            for ours, theirs in (("input", "prompt"), ("output", "completion")):
                if used := reported(usage, f"{theirs}_tokens"):
                    self.spent[f"{ours} tokens"] += used
        is_short, is_full = falls_short(prompt.data, usage), fills_context(usage)
        if is_full and not is_short and not prompt.instructions.endswith(PADDING):
            return self._call(replace(prompt, instructions=prompt.instructions + PADDING))
        if is_short or is_full:
            raise Unusable(
                f"the server cut the prompt to {reported(usage, 'prompt_tokens'):,} tokens; "
                "raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)"
            )
        return content_of(body)

    def _post(self, prompt: Prompt[T]) -> str:
        from ragpin.calls.http import Refused

        if self._why_unreached:
            raise Unusable(self._why_unreached)
        options = self._options
        try:
            return self._endpoint.post(self._request(prompt) | options)
        except Unreachable as error:
            self._do_without(error)
            raise Unusable(self._why_unreached) from None
        except TimedOut as error:
            raise self._failure(error) from None
        except Refused as error:
            if error.status == 400 and options and "temperature" in error.body:
                self._options = {}  # reasoning models take none
                return self._post(prompt)
            is_permanent = error.status in (401, 402, 403, 404) or error.is_out_of_quota
            # A server that takes other prompts and rejects this one, as too long, is alive.
            is_alive = error.status == 400 and self._has_replied
            raise self._failure(error, is_permanent, is_alive) from None

    def _failure(
        self, error: UserError, is_permanent: bool = False, is_alive: bool = False
    ) -> Exception:
        """Return the error that ends the run, or the one that only leaves this prompt unscored."""
        with self._lock:
            self.spent["calls"] += 1
            if not is_alive:
                self._failures += 1
            if is_permanent or self._failures >= MOST_FAILURES_IN_A_ROW:
                return UserError(f"{self.section}: {error} Check the server, model and key.")
        return Unusable(excerpt(f"the server failed: {error}", 200))

    def _request(self, prompt: Prompt[T]) -> dict[str, Any]:
        # OpenAI's reasoning models refuse `max_tokens`, and Ollama reads nothing else.
        limit = "max_completion_tokens" if self.url.startswith(OPENAI) else "max_tokens"
        schema = {"name": "reply", "strict": True, "schema": prompt.schema}
        return {
            "model": self.settings.model,
            "messages": prompt.messages,
            "response_format": {"type": "json_schema", "json_schema": schema},
            limit: self.settings.max_tokens or DEFAULT_MAX_TOKENS,
        }
