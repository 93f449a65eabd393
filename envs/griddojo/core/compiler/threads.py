"""Shares a batch's rows among threads. Kernels release the GIL, so the threads really run at once."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from griddojo.core.errors import check_int

MAX_THREADS = 1024

_FEWEST_ROWS, _MOST_ROWS = 256, 16_384  # in a slice
_SLICES_EACH = 4


def usable_cores() -> int:
    """Those that this process may run on, which can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ThreadPool:
    """`size` threads, of which the caller's is one. 0 is one for each core."""

    def __init__(self, size: int) -> None:
        self.size = check_int("num_threads", size, 0, MAX_THREADS) or usable_cores()
        self._pool: ThreadPoolExecutor | None = None
        self._owner = 0  # a forked process inherits the pool without its threads

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pool": None}

    def shares(self, rows: int) -> bool:
        """Whether this many rows are worth sharing among the threads."""
        return self.size > 1 and rows >= 2 * _FEWEST_ROWS

    def map(self, work: Callable[[slice], object], rows: int) -> None:
        """`work` for each of some slices that cover the rows. No thread is still at it afterwards.

        A thread can take half a millisecond to wake, so each takes slices as it gets to them. The caller's takes
        them from the front and the others from the back, which mostly keeps a board in one core's cache.
        """
        if not self.shares(rows):
            work(slice(0, rows))
            return
        if self._pool is None or self._owner != os.getpid():
            self._pool, self._owner = ThreadPoolExecutor(self.size - 1, "griddojo"), os.getpid()
        length = min(_MOST_ROWS, max(_FEWEST_ROWS, -(-rows // (_SLICES_EACH * self.size))))
        waiting = deque(slice(first, first + length) for first in range(0, rows, length))

        def drain(take: Callable[[], slice]) -> None:
            while True:
                try:
                    part = take()
                except IndexError:
                    return
                work(part)

        others = [self._pool.submit(drain, waiting.pop) for _ in range(min(self.size, len(waiting)) - 1)]
        try:
            drain(waiting.popleft)
        finally:
            waiting.clear()
            wait(started := [other for other in others if not other.cancel()])
        for other in started:
            other.result()

    def close(self) -> None:
        """Let the threads end. A later `map` starts new ones."""
        if self._pool is not None:
            self._pool.shutdown(wait=False)
            self._pool = None
