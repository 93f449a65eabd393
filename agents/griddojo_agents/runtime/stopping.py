"""Stops a compiled search at a time limit or on Ctrl-C."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from griddojo.core.arrays import Array

T = TypeVar("T")

_POLL_SECONDS = 0.1  # on Windows, Ctrl-C does not interrupt a wait


def run_stoppably(search: Callable[[], T], stop: Array, seconds: float | None) -> T:
    """Run `search`, which returns soon after `stop[0]` is set.

    Python cannot interrupt a kernel, so the search gets a thread and this one watches the clock.
    """
    deadline = float("inf") if seconds is None else time.monotonic() + seconds
    stop[0] = False
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(search)
            while not running.done() and (left := deadline - time.monotonic()) > 0:
                wait([running], min(left, _POLL_SECONDS))
        finally:
            stop[0] = True
    return running.result()
