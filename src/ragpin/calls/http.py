"""Posting JSON to a server, with retries, and without letting its key out."""

import random
import time
from functools import partial

import requests

from ragpin.calls.deadline import TimedOut, within
from ragpin.calls.keys import key_from, without_key
from ragpin.errors import Unreachable, UserError
from ragpin.text.wording import excerpt

RETRIES = 3
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 120
MOST_CONNECTIONS = 256
# A shorter key is a placeholder such as "ollama", which a reply may hold as a word.
SHORTEST_SECRET = 12


class Refused(UserError):
    """The server answered with an error status."""

    def __init__(self, url: str, status: int, body: str) -> None:
        super().__init__(f"{url} answered {status}: {excerpt(body, 300)}")
        self.status = status
        self.body = body

    @property
    def is_out_of_quota(self) -> bool:
        return "insufficient_quota" in self.body

    @property
    def may_pass(self) -> bool:
        return (self.status in (408, 409, 429) or self.status >= 500) and not self.is_out_of_quota


class Endpoint:
    """A URL that takes JSON. `timeout` is the limit of one try."""

    def __init__(
        self, url: str, key_name: str | None, timeout: float, retries_timeouts: bool = False
    ) -> None:
        self.url = url
        self.timeout = timeout
        self.retries_timeouts = retries_timeouts
        self._key = key_from(key_name) if key_name else ""
        self._session = requests.Session()
        self._session.mount(url, requests.adapters.HTTPAdapter(pool_maxsize=MOST_CONNECTIONS))
        if self._key:
            self._session.auth = self._authorise  # a plain header would lose to ~/.netrc

    def post(self, body: object) -> str:
        """Return the text of the reply. Redirects are not followed."""
        for retry in range(RETRIES):
            pause = FIRST_PAUSE_SECONDS * 2**retry * random.uniform(0.75, 1)
            try:
                reply = self._send(body)
                return self._text_of(reply)
            except Refused as refusal:
                if not refusal.may_pass:
                    raise
                asked = reply.headers.get("Retry-After", "")
                pause = min(int(asked), LONGEST_PAUSE_SECONDS) if asked.isdecimal() else pause
            except TimedOut:
                if not self.retries_timeouts:
                    raise
            except Unreachable:
                pass
            time.sleep(pause)
        return self._text_of(self._send(body))

    def _send(self, body: object) -> requests.Response:
        # The socket's own, longer timeout ends a call that was given up on.
        options = {"json": body, "allow_redirects": False, "timeout": 2 * self.timeout}
        try:
            return within(self.timeout, partial(self._session.post, self.url, **options))
        except requests.RequestException as error:
            problem = f"{self.url} cannot be reached ({type(error).__name__})"
            raise Unreachable(f"{problem}. Check its address, and that it runs.") from None

    def _text_of(self, reply: requests.Response) -> str:
        text = reply.content.decode(errors="replace")
        if not 200 <= reply.status_code < 300:
            raise Refused(self.url, reply.status_code, without_key(text, self._key))
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request
