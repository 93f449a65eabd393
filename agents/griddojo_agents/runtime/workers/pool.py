"""What a pool promises, and the part of it that local processes and Ray have in common."""

import itertools
import os
import pickle
import secrets
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any, Protocol, TypeVar

from griddojo import GriddojoError
from griddojo_agents.runtime.trust import is_trusting, trusting
from griddojo_agents.runtime.workers.packing import pack

Job = TypeVar("Job")
Result = TypeVar("Result")
Finished = Generator[tuple[int, Result], None, None]

RETRIES = 3
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")}

POLL_SECONDS = 0.2  # on Windows, Ctrl-C does not interrupt a wait
_functions: dict[str, Callable[[Any], Any]] = {}  # in a worker: the function of the latest `map`, by its key


class WorkerLostError(GriddojoError):
    """A worker died in the middle of a job."""


class Pool(Protocol):
    size: int  # how many jobs run at once

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Finished[Result]:
        """Yields `(index, function(job))` as the jobs finish. A job is taken only when a worker is free for it.

        Each worker gets one copy of `function` for the whole call, so an object with `__call__` can keep things
        warm. A job whose worker dies is run again from its start. A job's exception is raised here, and stops
        the jobs that are under way.
        """

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        """Work on `function(job)`, as both are now, while the caller goes on. Jobs start in the order of the calls.

        Without workers it is done at once. A `map` waits for all that has been submitted.
        """


class InProcess:
    size = 1

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Finished[Result]:
        for index, job in enumerate(jobs):
            yield index, function(job)

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        return finished(function(job))


class RemotePool(ABC):
    _retries = RETRIES
    _has_our_files = True

    def __init__(self, size: int) -> None:
        self.size = size
        self._waiters, self._submitted = ThreadPoolExecutor(size, "griddojo-pool"), list[Future[Any]]()
        self._lock, self._is_closed = threading.Lock(), False

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Finished[Result]:
        while wait(self._submitted, POLL_SECONDS).not_done:
            pass
        yield from self._map(self._parcel(function), (self._pack(job) for job in jobs))

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        self._submitted = [future for future in self._submitted if not future.done()]
        with self._lock:
            self._get_ready(min(self.size, 1 + len(self._submitted)))
        results = self._map(self._parcel(function), [self._pack(job)])
        self._submitted.append(future := self._waiters.submit(lambda: dict(results)[0]))
        return future

    def close(self) -> None:
        """Give up what has been submitted."""
        self._is_closed = True
        self._waiters.shutdown(cancel_futures=True)

    def _parcel(self, function: Callable[[Job], Result]) -> Any:
        return self._share(self._pack(partial(_call, is_trusting(), function)))

    def _map(self, parcel: Any, jobs: Iterable[bytes]) -> Finished[Any]:
        key, waiting = secrets.token_hex(8), ((index, job, 0) for index, job in enumerate(jobs))
        running: dict[Future[bytes], tuple[int, bytes, int]] = {}

        def start(entries: Iterable[tuple[int, bytes, int]]) -> None:
            for entry in itertools.islice(entries, self.size - len(running)):
                with self._lock:
                    running[self._start(key, parcel, entry[1])] = entry

        try:
            start(waiting)
            while running:
                done = wait(running, POLL_SECONDS, FIRST_COMPLETED).done
                if self._is_closed:
                    raise CancelledError
                for future in sorted(done, key=lambda future: future.exception() is not None):
                    index, job, losses = running.pop(future)
                    try:
                        with self._lock:
                            result = self._finish(future)
                    except WorkerLostError:
                        if losses == self._retries:
                            raise
                        start([(index, job, losses + 1)])
                    else:
                        start(waiting)
                        yield index, pickle.loads(result)
        finally:
            with self._lock:
                self._cancel(list(running))

    def _pack(self, value: Any) -> bytes:
        return pack(value, with_users_code=not self._has_our_files)

    def _share(self, function: bytes) -> Any:
        """What `_start` is to be given for this function."""
        return function

    def _get_ready(self, workers: int) -> None:  # noqa: B027
        """Do now, on the caller's thread, whatever starting this many workers changes in the whole process."""

    @abstractmethod
    def _start(self, key: str, function: Any, job: bytes) -> Future[bytes]:
        """Have a worker call `run_job`."""

    @abstractmethod
    def _finish(self, future: Future[bytes]) -> bytes:
        """A finished job's result. Raises its exception, or `WorkerLostError`."""

    @abstractmethod
    def _cancel(self, futures: list[Future[bytes]]) -> None: ...


def finished(result: Result) -> Future[Result]:
    future = Future[Result]()
    future.set_result(result)
    return future


def _call(trust: bool, function: Callable[[Job], Result], job: Job) -> Result:
    with trusting(trust):
        return function(job)


def lost_worker() -> WorkerLostError:
    return WorkerLostError(
        f"The same job ended its worker {RETRIES + 1} times. An agent may be crashing, or running out of memory. "
        "Try it with one worker."
    )


def run_job(key: str, function: bytes, job: bytes) -> bytes:
    """Runs in a worker. `function` is read only if `key` is new to it."""
    with redirect_stdout(sys.stderr):
        if key not in _functions:
            _functions.clear()
            _functions[key] = pickle.loads(function)
        return pack(_functions[key](pickle.loads(job)))


@contextmanager
def environment(values: Mapping[str, str | None]) -> Iterator[None]:
    """Set environment variables, or unset those that are None, for the processes that the block starts."""

    def assign(new: Mapping[str, str | None]) -> None:
        for name, value in new.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in values}
    assign(values)
    try:
        yield
    finally:
        assign(before)
