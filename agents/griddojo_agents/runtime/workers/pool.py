"""What a pool promises, and the part of it that local processes and Ray have in common."""

import itertools
import os
import pickle
import secrets
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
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


class InProcess:
    size = 1

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Finished[Result]:
        for index, job in enumerate(jobs):
            yield index, function(job)


class RemotePool(ABC):
    size: int
    _retries = RETRIES
    _has_our_files = True

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Finished[Result]:
        key, parcel = secrets.token_hex(8), self._share(self._pack(partial(_call, is_trusting(), function)))
        waiting = ((index, self._pack(job), 0) for index, job in enumerate(jobs))
        running: dict[Future[bytes], tuple[int, bytes, int]] = {}

        def start(entries: Iterable[tuple[int, bytes, int]]) -> None:
            for entry in itertools.islice(entries, self.size - len(running)):
                running[self._start(key, parcel, entry[1])] = entry

        try:
            start(waiting)
            while running:
                done = wait(running, POLL_SECONDS, FIRST_COMPLETED).done
                for future in sorted(done, key=lambda future: future.exception() is not None):
                    index, job, losses = running.pop(future)
                    try:
                        result = self._finish(future)
                    except WorkerLostError:
                        if losses == self._retries:
                            raise
                        start([(index, job, losses + 1)])
                    else:
                        start(waiting)
                        yield index, pickle.loads(result)
        finally:
            self._cancel(list(running))

    def _pack(self, value: Any) -> bytes:
        return pack(value, with_users_code=not self._has_our_files)

    def _share(self, function: bytes) -> Any:
        """What `_start` is to be given for this function."""
        return function

    @abstractmethod
    def _start(self, key: str, function: Any, job: bytes) -> Future[bytes]:
        """Have a worker call `run_job`."""

    @abstractmethod
    def _finish(self, future: Future[bytes]) -> bytes:
        """A finished job's result. Raises its exception, or `WorkerLostError`."""

    @abstractmethod
    def _cancel(self, futures: list[Future[bytes]]) -> None: ...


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
