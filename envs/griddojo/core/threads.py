"""Shares a batch's rows among threads. Kernels release the GIL, so the threads really run at once."""

import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from griddojo.core.errors import check_int

MAX_THREADS = 1024

_FEWEST_ROWS = 256  # fewer are done sooner than a thread wakes

T = TypeVar("T")


def usable_cores() -> int:
    """Those that this process may run on, which can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Crew:
    """`size` threads, of which the caller's is one. 0 is one for each core."""

    def __init__(self, size: int) -> None:
        self.size = check_int("num_threads", size, 0, MAX_THREADS) or usable_cores()
        self._pool: ThreadPoolExecutor | None = None
        self._owner = 0  # a forked process inherits the pool without its threads

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pool": None}

    def shares(self, rows: int) -> bool:
        return self.size > 1 and rows >= 2 * _FEWEST_ROWS

    def map(self, work: Callable[[slice], T], rows: int) -> list[T]:
        """`work` for each of some slices that cover the rows, in order. No thread is still at it afterwards."""
        if not self.shares(rows):
            return [work(slice(0, rows))]
        if self._pool is None or self._owner != os.getpid():
            self._pool, self._owner = ThreadPoolExecutor(self.size - 1, "griddojo"), os.getpid()
        count = min(self.size, rows // _FEWEST_ROWS)
        own, *parts = itertools.starmap(slice, itertools.pairwise(rows * n // count for n in range(count + 1)))
        others = [self._pool.submit(work, part) for part in parts]
        try:
            first = work(own)
        finally:
            wait(others)
        return [first, *(other.result() for other in others)]

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None
