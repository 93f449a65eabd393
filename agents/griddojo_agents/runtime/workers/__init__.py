"""The one seam through which work is shared out: to this process, to local processes, or to a Ray cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from griddojo.core.errors import check_int
from griddojo_agents.runtime.workers.pool import InProcess, Pool

MAX_WORKERS, MAX_RAY_WORKERS = 256, 10_000


def check_pool(workers: int, ray: str | None, *, is_needed: bool = True) -> int:
    """Refuse what `open_pool` would, and return `workers`. A cluster is asked only if it `is_needed`."""
    workers = check_int("workers", workers, 1, MAX_WORKERS if ray in (None, "local") else MAX_RAY_WORKERS)
    if ray is not None and is_needed:
        from griddojo_agents.runtime.workers.cluster import check_cluster

        check_cluster(ray)
    return workers


@contextmanager
def open_pool(workers: int = 1, ray: str | None = None, *, niceness: int = 0) -> Iterator[Pool]:
    """A pool of `workers` processes, or this process itself if that is 1.

    `ray` is a cluster's address, or "local" for a cluster that lasts as long as the block. There, 1 worker
    stands for one on each CPU. No worker outlives the block, or this process. Outside Windows, `niceness`
    lowers the priority of local workers.
    """
    workers = check_pool(workers, ray)
    if ray is not None:
        from griddojo_agents.runtime.workers.cluster import ray_pool

        with ray_pool(ray, workers if workers > 1 else None) as pool:
            yield pool
    elif workers > 1:
        from griddojo_agents.runtime.workers.processes import ProcessPool

        with closing(ProcessPool(workers, niceness)) as pool:
            yield pool
    else:
        yield InProcess()
