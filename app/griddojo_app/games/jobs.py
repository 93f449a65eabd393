"""Work off the window's thread."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from griddojo import GriddojoError
from griddojo.core.compiler.threads import usable_cores

T = TypeVar("T")

THREAD_NAME = "griddojo-worker"
_NAG_SECONDS = 0.01


class Worker:
    """Runs jobs in order on one thread, so that whatever they use is never shared.

    `interrupt` is called from another thread to hurry a job that is no longer wanted.
    """

    def __init__(self, interrupt: Callable[[], None] | None = None) -> None:
        self._interrupt = interrupt
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._open: list[Future[Any]] = []
        self._lock = threading.Lock()
        # A daemon, so that closing the window never waits for somebody's slow agent.
        self.thread = threading.Thread(target=self._serve, name=THREAD_NAME, daemon=True)
        self.thread.start()

    def submit(self, work: Callable[[], T], seconds: float | None = None) -> Future[T]:
        """A job that is not done after `seconds` fails, and is interrupted."""
        job: Future[T] = Future()
        if seconds is not None:
            timer = threading.Timer(seconds, self._expire, (job, seconds))
            timer.daemon = True
            timer.start()
            job.add_done_callback(lambda _: timer.cancel())
        self._open = [*(other for other in self._open if not other.done()), job]
        self._jobs.put((job, work))
        return job

    def cancel(self, job: Future[Any]) -> None:
        """The caller must forget the job, as one that is interrupted may still give a result."""
        if not job.cancel() and not job.done() and self._interrupt:
            threading.Thread(target=self._nag, args=(job, self._interrupt), daemon=True).start()

    def close(self, clean_up: Callable[[], object] = lambda: None) -> None:
        for job in self._open:
            self.cancel(job)
        self.submit(clean_up)
        self._jobs.put(None)

    def _nag(self, job: Future[Any], interrupt: Callable[[], None]) -> None:
        """One interruption can come too early to be noticed. The lock keeps any from reaching the next job."""
        finished = threading.Event()
        job.add_done_callback(lambda _: finished.set())
        while not finished.wait(_NAG_SECONDS):
            with self._lock:
                if not job.done():
                    interrupt()

    def _expire(self, job: Future[Any], seconds: float) -> None:
        with self._lock, suppress(InvalidStateError):
            was_running = job.running()
            job.set_exception(GriddojoError("It gave no answer within {seconds} seconds.", seconds=seconds))
            if was_running and self._interrupt:
                self._interrupt()

    def _serve(self) -> None:
        while queued := self._jobs.get():
            job, work = queued
            with self._lock:
                if job.done() or not job.set_running_or_notify_cancel():
                    continue
            try:
                finish = partial(job.set_result, work())
            except (Exception, SystemExit) as error:
                finish = partial(job.set_exception, error)
            with self._lock, suppress(InvalidStateError):  # it may have expired
                finish()


def spare_a_core() -> None:
    """Keep a network's threads off one core, which the window needs. Call this before torch is imported."""
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, usable_cores() - 1)))


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run one job on a thread of its own."""
    worker = Worker()
    job = worker.submit(work)
    job.add_done_callback(lambda _: worker.close())
    return job


def workers_have_stopped(seconds: float) -> bool:
    """Wait this long for each worker that is still at a job."""
    workers = [thread for thread in threading.enumerate() if thread.name == THREAD_NAME]
    for thread in workers:
        thread.join(seconds)
    return not any(thread.is_alive() for thread in workers)


def exit_if_workers_are_busy() -> None:
    """Python would wait for a search or a compilation that nobody wants. Call this when all that matters is saved."""
    if not workers_have_stopped(1):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
