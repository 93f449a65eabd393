"""Workers on this machine. Each has an executor to itself, so that one that dies takes no other's job along."""

import multiprocessing
import multiprocessing.connection
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

import psutil

from griddojo.core.compiler.progress import compilation
from griddojo_agents.runtime.workers.packing import pack
from griddojo_agents.runtime.workers.pool import (
    ONE_THREAD,
    RemotePool,
    WorkerLostError,
    environment,
    lost_worker,
    run_job,
)

_GRACE_SECONDS = 2
# Otherwise a new process would run any file in the current folder that has a standard module's name.
_SAFE_PATH = {"PYTHONSAFEPATH": "1"}


class ProcessPool(RemotePool):
    """Workers are started as they are needed."""

    def __init__(self, size: int, niceness: int = 0) -> None:
        super().__init__(size)
        self._niceness = niceness
        self._idle: list[_Worker] = []
        self._busy: dict[Future[bytes], _Worker] = {}

    def close(self) -> None:
        super().close()
        workers, self._idle, self._busy = [*self._idle, *self._busy.values()], [], {}
        _dismiss(workers)

    def _get_ready(self, workers: int) -> None:
        while len(self._idle) + len(self._busy) < workers:
            self._idle.insert(0, self._new_worker())

    def _new_worker(self) -> "_Worker":
        """All of them compile the same kernels, so only the first one says so."""
        return _Worker(self._niceness, is_quiet=bool(self._idle or self._busy))

    def _start(self, key: str, function: bytes, job: bytes) -> Future[bytes]:
        worker = self._idle.pop() if self._idle else self._new_worker()
        try:
            future = worker.executor.submit(run_job, key, b"" if worker.key == key else function, job)
        except BrokenProcessPool as error:  # it died while it was idle
            future = Future()
            future.set_exception(error)
        worker.key, self._busy[future] = key, worker
        return future

    def _finish(self, future: Future[bytes]) -> bytes:
        worker, error = self._busy.pop(future), future.exception()
        if isinstance(error, BrokenProcessPool):
            _dismiss([worker])
            raise lost_worker()
        if error is not None:
            worker.key = ""  # it may not have got as far as keeping the function
        self._idle.append(worker)
        return future.result()

    def _cancel(self, futures: list[Future[bytes]]) -> None:
        _dismiss([self._busy.pop(future) for future in futures if future in self._busy])


class Subprocess:
    """One function in a process of its own, where it keeps its state. After a loss the next call starts afresh."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = pack(function)
        self._worker: _Worker | None = None

    @property
    def is_running(self) -> bool:
        return self._worker is not None

    def call(self, argument: Any, seconds: float | None) -> Any:
        """Raises `TimeoutError` or `WorkerLostError` if the process has had to be given up."""
        function, self._worker = (b"", self._worker) if self._worker else (self._function, _Worker())
        try:
            return pickle.loads(
                self._worker.executor.submit(run_job, "own", function, pickle.dumps(argument)).result(seconds)
            )
        except (TimeoutError, BrokenProcessPool) as error:
            self.close()
            raise error if isinstance(error, TimeoutError) else WorkerLostError("The process died.") from None

    def close(self) -> None:
        worker, self._worker = self._worker, None
        _dismiss([worker] if worker else [])


class _Worker:
    """A process that ends when the other end of its lifeline closes: on request, or because the parent is gone."""

    def __init__(self, niceness: int = 0, *, is_quiet: bool = False) -> None:
        context = multiprocessing.get_context("spawn")
        theirs, self.lifeline = context.Pipe(duplex=False)
        self.key = ""
        with environment(_SAFE_PATH):
            self.executor = ProcessPoolExecutor(1, context, _settle_in, (theirs, sys.path, niceness, is_quiet))
        others = set(multiprocessing.active_children())
        with theirs, environment(ONE_THREAD | _SAFE_PATH), _without_main_module(), _deaf_to_ctrl_c():
            self.executor.submit(int)  # the first job starts the process
        self.processes = set(multiprocessing.active_children()) - others


def _dismiss(workers: list[_Worker]) -> None:
    for worker in workers:
        worker.lifeline.close()
    for worker in workers:
        for process in worker.processes:
            if not multiprocessing.connection.wait([process.sentinel], _GRACE_SECONDS):
                process.kill()
        worker.executor.shutdown(cancel_futures=True)


def _settle_in(lifeline: multiprocessing.connection.Connection, path: list[str], niceness: int, is_quiet: bool) -> None:
    def leave_when_cut_off() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        threading.Timer(_GRACE_SECONDS, os._exit, [0]).start()
        for child in psutil.Process().children(recursive=True):  # the engines that agents have started
            with suppress(psutil.Error):
                child.kill()
        os._exit(0)

    if sys.platform != "win32":
        os.nice(niceness)
    compilation.is_quiet = is_quiet
    sys.path[:] = path  # multiprocessing takes "" in it for the folder where the parent began, not where it is
    del os.environ["PYTHONSAFEPATH"]  # an engine may be a script that imports its neighbours
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    os.dup2(2, 1)  # standard output is for the parent's results
    threading.Thread(target=leave_when_cut_off, daemon=True).start()


@contextmanager
def _without_main_module() -> Iterator[None]:
    """Otherwise each worker would run the user's script again. What that defines travels by value."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A new process inherits the blocked signal, and so prints no traceback if it comes during its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
