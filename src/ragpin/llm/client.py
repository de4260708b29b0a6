"""The one model client, for any OpenAI-compatible server."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event, Lock
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from ragpin.errors import UserError
from ragpin.external.keys import without_key
from ragpin.llm.cache import Cache
from ragpin.llm.replies import Prompt, Reply, read_content, read_reply
from ragpin.llm.server import CHARS_PER_TOKEN, DEFAULT_URL, connect, explained
from ragpin.llm.settings import ModelSettings
from ragpin.llm.usage import falls_short, fills_context, reported
from ragpin.progress import log, track
from ragpin.text.digest import digest
from ragpin.text.wording import count, excerpt

if TYPE_CHECKING:
    import openai

T = TypeVar("T")

DEFAULT_MAX_TOKENS = 2048
# So many calls in a row that got no reply, each after the SDK's retries, mean a dead server.
MOST_FAILURES_IN_A_ROW = 5
NO_CALLS = "RAGPIN_NO_CALLS"
# A shorter key is a placeholder such as "ollama", which a reply may hold as a word.
SHORTEST_SECRET = 12
# A whole prompt's count of tokens grows by this sentence, and a cut one's does not.
PADDING = "\nRead the whole message."


class Estimate(Exception):
    """What a client that only estimates would have spent on its first batch."""

    def __init__(self, calls: int, tokens: int) -> None:
        self.calls, self.tokens = calls, tokens


class Client:
    def __init__(
        self, settings: ModelSettings, section: str, cache: Cache, estimating: bool = False
    ) -> None:
        self.settings = settings
        self.section = section
        self.cache = cache
        self.estimating = estimating
        self.url = settings.base_url or DEFAULT_URL
        self.spent = Counter[str]()
        self._options: dict[str, Any] = {"temperature": 0}
        self._failures = 0
        self._has_replied = False
        self._lock = Lock()

    def ask(self, prompts: list[Prompt[T]]) -> list[Reply[T]]:
        """A valid reply is cached as it arrives, and is never asked for again."""
        keys = [digest([self.url, self._request(prompt)]) for prompt in prompts]
        by_key = dict(zip(keys, prompts, strict=True))
        cached = {
            key: read_content(it.decode(), by_key[key].shape)
            for key, it in self.cache.get(by_key).items()
        }
        replies = {key: reply for key, reply in cached.items() if not reply.problem}
        self._has_replied |= bool(replies)
        if missing := {key: prompt for key, prompt in by_key.items() if key not in replies}:
            self._afford(list(missing.values()))
            replies.update(zip(missing, self._call_all(missing), strict=True))
        return [replies[key] for key in keys]

    def _afford(self, prompts: list[Prompt[T]]) -> None:
        tokens = (
            sum(len(it["content"]) for prompt in prompts for it in prompt.messages)
            // CHARS_PER_TOKEN
        )
        if self.estimating:
            raise Estimate(len(prompts), tokens)
        needs = f"{self.section} needs {count(len(prompts), 'call')} and about {tokens:,} tokens"
        if os.environ.get(NO_CALLS):
            raise UserError(
                f"{needs}, and {NO_CALLS} is set. Run dvc repro with a key, and commit."
            )
        if self.spent["calls"] + len(prompts) > self.settings.max_calls:
            raise UserError(f"{needs}. That is past {self.section}.max_calls; raise it to go on.")
        log.info("%s", needs)

    def _call_all(self, prompts: dict[str, Prompt[T]]) -> list[Reply[T]]:
        settings, stopped = self.settings, Event()
        client = connect(settings.base_url, settings.api_key_env, settings.timeout)

        def call(key: str) -> Reply[T]:
            if stopped.is_set():
                return Reply(problem="not asked")
            try:
                with explained(client):
                    reply = self._call(client, prompts[key])
            except BaseException:
                stopped.set()
                raise
            if not reply.problem:
                self.cache.put({key: reply.raw.encode()})
            return reply

        # Leaving the pool waits for the calls under way, so what was paid for is kept.
        with ThreadPoolExecutor(settings.concurrency) as pool:
            try:
                return list(track(pool.map(call, prompts), f"{self.section}: calls", len(prompts)))
            finally:
                stopped.set()
                log.info(
                    "%s so far: %s",
                    self.section,
                    ", ".join(f"{n:,} {it}" for it, n in self.spent.items()),
                )

    def _call(self, client: "openai.OpenAI", prompt: Prompt[T]) -> Reply[T]:
        import openai

        options = self._options
        try:
            response = client.chat.completions.with_raw_response.create(
                **self._request(prompt), **options
            )
        except (openai.APIStatusError, openai.APITimeoutError) as error:
            status = getattr(error, "status_code", None)
            if status == 400 and options and "temperature" in str(error.body):
                self._options = {}  # reasoning models take none
                return self._call(client, prompt)
            with self._lock:
                self.spent["calls"] += 1
                # A server that takes other prompts and rejects this one, as too long, is alive.
                self._failures += not (status == 400 and self._has_replied)
                dead = self._failures >= MOST_FAILURES_IN_A_ROW
            if dead or status in (401, 402, 403, 404) or "insufficient_quota" in str(error.body):
                raise
            return Reply(
                problem=excerpt(without_key(f"the server failed: {error}", client.api_key), 200)
            )
        text, key = response.text, client.api_key
        try:
            body = msgspec.json.decode(
                text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text
            )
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
            return self._call(client, replace(prompt, instructions=prompt.instructions + PADDING))
        if is_short or is_full:
            read = reported(usage, "prompt_tokens")
            return Reply(
                problem=f"the server cut the prompt to {read:,} tokens; "
                "raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)"
            )
        return read_reply(body, prompt.shape)

    def _request(self, prompt: Prompt[T]) -> dict[str, Any]:
        # OpenAI's reasoning models refuse `max_tokens`, and Ollama reads nothing else.
        limit = "max_completion_tokens" if self.url.startswith(DEFAULT_URL) else "max_tokens"
        schema = {"name": "reply", "strict": True, "schema": prompt.schema}
        return {
            "model": self.settings.model,
            "messages": prompt.messages,
            "response_format": {"type": "json_schema", "json_schema": schema},
            limit: self.settings.max_tokens or DEFAULT_MAX_TOKENS,
        }

    def ask_again(self, prompts: list[Prompt[T]]) -> list[Reply[T] | None]:
        """For what failed in an earlier run: None where the model is out of reach."""
        try:
            return list(self.ask(prompts))
        except UserError as error:
            log.info("Earlier failures were not tried again: %s", error)
        except Estimate:
            pass  # it would hide the new work, which is what an estimate is about
        return [None] * len(prompts)
