"""Asking a service."""

from functools import partial

import requests

from ragpin.errors import UserError
from ragpin.external.deadline import within
from ragpin.external.keys import key_from, without_key
from ragpin.external.settings import CallSettings, Request
from ragpin.text.wording import excerpt


class Service:
    def __init__(self, settings: CallSettings) -> None:
        self.settings = settings
        self._key = key_from(settings.api_key_env) if settings.api_key_env else None
        self._session = requests.Session()
        if self._key:
            self._session.headers["Authorization"] = f"Bearer {self._key}"

    def ask(self, request: Request) -> bytes:
        url, timeout = str(self.settings.url), self.settings.timeout
        post = partial(self._session.post, url, json=request.fields, allow_redirects=False)
        try:
            # The socket's own, longer timeout ends a call that was given up on.
            reply = within(timeout, partial(post, timeout=2 * timeout))
        except requests.RequestException as error:
            raise UserError(
                f"{url} cannot be reached ({type(error).__name__}). Check url."
            ) from None
        content = without_key(reply.content.decode(errors="replace"), self._key)
        if not 200 <= reply.status_code < 300:
            raise UserError(f"{url} answered {reply.status_code}: {excerpt(content, 300)}")
        return content.encode()

    def diagnostics(self) -> str:
        return ""

    def finish(self) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()
