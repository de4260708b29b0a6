"""Many calls, a bounded number at a time, of which none is paid for twice."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.progress import track

Q = TypeVar("Q")
R = TypeVar("R")


class Unusable(Exception):
    """One request got no usable reply, and the others may go on."""

    def __init__(self, problem: str, raw: str = "") -> None:
        self.problem = problem
        self.raw = raw


def call_all(
    requests: Mapping[str, Q],
    call: Callable[[Q], str],
    read: Callable[[Q, str], R],
    cache: Cache,
    concurrency: int,
    what: str,
    approve: Callable[[list[Q]], None] = lambda missing: None,
) -> dict[str, R | Unusable]:
    """Return what `read` makes of each request's reply, by the request's key.

    A reply that can be read is cached as it arrives, so a killed run resumes. Any error other than
    `Unusable` ends the work. `approve` sees the requests that are not cached before any is sent.
    """
    results: dict[str, R | Unusable] = {}
    for key, cached in cache.get(requests).items():
        with suppress(Unusable, UserError):
            results[key] = read(requests[key], cached.decode())
    missing = [key for key in requests if key not in results]
    if missing:
        approve([requests[key] for key in missing])
    failures: list[BaseException] = []

    def attempt(key: str) -> None:
        if failures:
            raise failures[0]
        try:
            reply = call(requests[key])
            results[key] = read(requests[key], reply)
            cache.put({key: reply.encode()})
        except Unusable as problem:
            results[key] = problem
        except BaseException as error:
            failures.append(error)
            raise

    pool = ThreadPoolExecutor(concurrency)
    try:
        list(track(pool.map(attempt, missing), what, len(missing)))
    except UserError:
        pool.shutdown(cancel_futures=True)  # waits for the calls under way, which were paid for
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return results
