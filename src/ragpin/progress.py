"""Progress and notes go to the `ragpin` logger, so the core knows nothing of terminals."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("ragpin")

FIRST_REPORT_SECONDS = 1.0
LONGEST_SILENCE_SECONDS = 10.0


def track(items: Iterable[T], what: str, total: int | None) -> Iterator[T]:
    """Yield `items`, saying how far the work is once it has taken a second."""
    pause = FIRST_REPORT_SECONDS
    due = time.monotonic() + pause
    for done, item in enumerate(items):
        if (now := time.monotonic()) >= due:
            log.info("%s: %s%s", what, f"{done:,}", f" of {total:,}" if total else "")
            pause = min(pause * 1.5, LONGEST_SILENCE_SECONDS)
            due = now + pause
        yield item
    if pause > FIRST_REPORT_SECONDS:
        log.info("%s: done", what)
