"""A limit on the whole of a call. The timeouts of sockets and pipes limit only each pause."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ragpin.errors import UserError

T = TypeVar("T")


class TimedOut(UserError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"it timed out after {seconds:g} s. Fix it, or raise its timeout.")


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return the result of `work`, or give up on it. Closing what it waits for is the caller's."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # As a daemon, a thread that was given up on does not keep the process alive.
    threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        raise TimedOut(seconds) from None
