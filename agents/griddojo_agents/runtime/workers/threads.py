"""A pool of threads, for jobs that spend their time waiting for a server."""

import contextvars
import copy
import itertools
import queue
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from griddojo_agents.runtime.workers.pool import POLL_SECONDS, Finished, InProcess, Job, Result

_CLOSING_SECONDS = 1

_cancelled = contextvars.ContextVar[threading.Event | None]("cancelled", default=None)


def is_cancelled() -> bool:
    """Whether this thread's job is no longer wanted. Nothing can end a thread from outside, so a long job must ask."""
    return (event := _cancelled.get()) is not None and event.is_set()


class ThreadedPool(InProcess):
    """Each thread has a deep copy of the function, which it closes at the end if the function has `close`.

    The threads are daemons, so that Ctrl-C does not wait for a server that has gone silent.
    """

    def __init__(self, size: int) -> None:
        self.size = size

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Finished[Result]:
        inbox, outbox = queue.SimpleQueue[Any](), queue.SimpleQueue[Any]()
        waiting, cancelled, threads = enumerate(jobs), threading.Event(), []
        try:
            for entry in itertools.islice(waiting, self.size):
                inbox.put(entry)
                arguments = (_serve, copy.deepcopy(function), inbox, outbox, cancelled)
                threads.append(threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True))
                threads[-1].start()
            running = len(threads)
            while running:
                try:
                    index, result, error = outbox.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                if error is not None:
                    raise error
                if (following := next(waiting, None)) is None:
                    running -= 1
                else:
                    inbox.put(following)
                yield index, result
        finally:
            cancelled.set()
            deadline = time.monotonic() + _CLOSING_SECONDS
            for _ in threads:
                inbox.put(None)
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))


def _serve(function: Any, inbox: queue.SimpleQueue[Any], outbox: queue.SimpleQueue[Any], cancelled: Any) -> None:
    _cancelled.set(cancelled)
    try:
        while (entry := inbox.get()) and not cancelled.is_set():
            outbox.put((entry[0], function(entry[1]), None))
    except BaseException as error:
        outbox.put((None, None, error))
    finally:
        getattr(function, "close", lambda: None)()
