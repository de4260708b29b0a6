"""The one executor for work that splits into shards: local cores, or a Dask cluster.

Shards never depend on the number of workers, so where they run changes no output.
"""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import TypeVar

from ragpin.errors import UserError, needs_extra
from ragpin.progress import track

C = TypeVar("C")
S = TypeVar("S")
R = TypeVar("R")

SCHEDULER = "RAGPIN_SCHEDULER"
CONNECT_SECONDS = 3
WORKER_SECONDS = 30
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_shards(
    work: Callable[[C, S], R], common: C, shards: Sequence[S], what: str, holds_gil: bool = False
) -> Iterator[R]:
    """Yield `work(common, shard)` for each shard, in order, from a cluster if one is set.

    `work` must be importable on a worker. Locally, work that `holds_gil` runs in processes, and
    other work in threads.
    """
    if (address := os.environ.get(SCHEDULER)) and shards:
        return track(_on_cluster(address, work, common, shards), what, len(shards))
    return run_locally(partial(work, common), shards, what, holds_gil)


def run_locally(
    work: Callable[[S], R],
    shards: Sequence[S],
    what: str,
    holds_gil: bool = False,
    workers: int = CORES,
) -> Iterator[R]:
    """Yield `work(shard)` for each shard, in order, and never use a cluster.

    This suits work that is not worth sending, or that needs this machine's keys.
    """
    if len(shards) < 2 or workers < 2:
        yield from track(map(work, shards), what, len(shards))
        return
    workers = min(workers, len(shards))
    pool = ProcessPoolExecutor(workers) if holds_gil else ThreadPoolExecutor(workers)
    try:
        yield from track(pool.map(work, shards), what, len(shards))
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_processes(work: Callable[[S], R], items: Sequence[S], size: int, what: str) -> list[R]:
    """Return `work(item)` for each item, for plain Python that threads would not speed up."""
    shards = run_locally(partial(_each, work), batched(items, size), what, holds_gil=True)
    return list(chain.from_iterable(shards))


def _each(work: Callable[[S], R], items: Sequence[S]) -> list[R]:
    return list(map(work, items))


def batched(items: Sequence[S], size: int) -> list[Sequence[S]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _on_cluster(
    address: str, work: Callable[[C, S], R], common: C, shards: Sequence[S]
) -> Iterator[R]:
    with needs_extra("dask"):
        from distributed import Client, KilledWorker
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"{SCHEDULER} names {address}, where no Dask scheduler answers ({error}). "
            "Start one, or unset the variable to work locally."
        ) from None
    with client, warnings.catch_warnings(action="ignore"):  # Dask remarks on large tasks
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
            # `common` is sent as a task and not scattered, so it outlives the worker that held it.
            # Inside `partial`, Dask does not search users' data for tasks.
            held = client.submit(partial(_same, common), pure=False)
            futures = [
                client.submit(partial(_run, work, shard), held, pure=False) for shard in shards
            ]
            while futures:
                yield futures.pop(0).result()
        except (TimeoutError, KilledWorker) as error:
            raise UserError(
                f"The Dask cluster at {address} has no working workers: {error}"
            ) from None


def _same(common: C) -> C:
    return common


def _run(work: Callable[[C, S], R], shard: S, common: C) -> R:
    return work(common, shard)
