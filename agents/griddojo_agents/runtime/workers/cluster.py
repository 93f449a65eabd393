"""Workers on a Ray cluster. Ray places the jobs, and runs one again if its worker or its node is lost."""

import importlib.util
import logging
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from griddojo import GriddojoError, InputError
from griddojo.core.compiler.threads import usable_cores
from griddojo_agents.runtime.workers.loopback import loopback_cluster
from griddojo_agents.runtime.workers.pool import ONE_THREAD, RETRIES, RemotePool, lost_worker, run_job

_CONNECT_SECONDS = 5


def check_cluster(address: str) -> None:
    """Refuse an address that `ray_pool` cannot use."""
    if importlib.util.find_spec("ray") is None:
        raise InputError("Ray is not installed. Install griddojo with its extra: pip install '.[ray]'.")
    if address == "local" and _is_connected():
        raise InputError("This process is connected to a Ray cluster already. To use it, say ray='auto'.")
    if address not in ("local", "auto") and not _is_connected():
        _check_reachable(address)


@contextmanager
def ray_pool(address: str, size: int | None) -> Iterator["RayPool"]:
    """If this process is connected to a cluster already, that connection is used and left open."""
    is_connected = _is_connected()
    with ExitStack() as stack:
        variables = dict(ONE_THREAD)
        if address == "local":
            address = stack.enter_context(loopback_cluster([size or usable_cores()])).address
            variables["HOME"] = str(Path.home())  # the nodes have a temporary one, without our caches
        import ray

        if not is_connected:
            stack.callback(ray.shutdown)
            try:
                ray.init(address, logging_level=logging.ERROR)
            except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
                raise InputError(f"Cannot join the Ray cluster at {address!r}: {error}") from None
        size = size or max(1, int(ray.cluster_resources().get("CPU", 0)))
        yield stack.enter_context(closing(RayPool(size, variables)))


class RayPool(RemotePool):
    _retries = 0  # Ray does that
    _has_our_files = False

    def __init__(self, size: int, variables: dict[str, str]) -> None:
        import ray

        super().__init__(size)
        self._ray = ray
        self._task = ray.remote(num_cpus=1, max_retries=RETRIES, runtime_env={"env_vars": variables})(run_job)
        self._references: dict[Future[bytes], Any] = {}

    def _share(self, function: bytes) -> Any:
        return self._ray.put(function)

    def _start(self, key: str, function: Any, job: bytes) -> Future[bytes]:
        reference = self._task.remote(key, function, job)
        future = reference.future()
        self._references[future] = reference
        return future

    def _finish(self, future: Future[bytes]) -> bytes:
        del self._references[future]
        errors = self._ray.exceptions
        try:
            return future.result()
        except errors.RayTaskError as error:
            raise error.cause from error
        except (errors.WorkerCrashedError, errors.NodeDiedError, errors.OutOfMemoryError):
            raise lost_worker() from None
        except errors.RayError as error:
            raise GriddojoError(f"The Ray cluster failed: {error}") from None

    def _cancel(self, futures: list[Future[bytes]]) -> None:
        references = [self._references.pop(future) for future in futures]
        if self._ray.is_initialized():  # otherwise the call would start a cluster
            for reference in references:
                self._ray.cancel(reference, force=True)


def _is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    remedy = "Give the HOST:PORT that `ray start --head` printed, 'auto' or 'local'."
    try:
        parts = urlsplit(address if "://" in str(address) else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise InputError(f"{address!r} is not the address of a Ray cluster. {remedy}") from None
    except OSError as error:
        raise InputError(f"No Ray cluster answers at {address}: {error.strerror or error}. {remedy}") from None
