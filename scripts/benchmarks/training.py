"""Where the time of an AlphaZero recipe goes, and what that means for more workers.

    python scripts/benchmarks/training.py gomoku9-alphazero --start-from pretrained:gomoku9 --workers 2

It times a few rounds in one process, and then with --workers if those are more than one.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, NamedTuple
from unittest.mock import patch

import typer

from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.stored.recipes import Recipe, load_recipe
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.trainer import Trainer
from griddojo_agents.runtime.workers import Pool, open_pool
from griddojo_agents.runtime.workers.packing import pack
from griddojo_agents.runtime.workers.pool import Finished


class Costs(NamedTuple):
    """For a step."""

    playing: float
    network: float  # the part of playing that is inside the network, if that is in this process
    learning: float
    returned_bytes: float


class TimedPool:
    def __init__(self, pool: Pool) -> None:
        self._pool, self.size = pool, pool.size
        self.seconds, self.returned_bytes = 0.0, 0

    def map(self, function: Callable[[Any], Any], jobs: Iterable[Any]) -> Finished[Any]:
        started = time.perf_counter()
        results = list(self._pool.map(function, jobs))
        self.seconds += time.perf_counter() - started
        self.returned_bytes += len(pack(results))
        yield from results


def measure(recipe: Recipe, workers: int, rounds: int) -> Costs:
    predict, network = Network.predict, 0.0

    def timed_predict(*arguments: Any) -> Any:
        nonlocal network
        started = time.perf_counter()
        result = predict(*arguments)
        network += time.perf_counter() - started
        return result

    with closing(Trainer(Plan(recipe))) as trainer, open_pool(workers) as pool:
        trainer.advance(pool)  # starts the workers, and loads the kernels
        timed, before, started = TimedPool(pool), trainer.steps, time.perf_counter()
        with patch.object(Network, "predict", timed_predict):
            for _ in range(rounds):
                trainer.advance(timed)
        totals = timed.seconds, network, time.perf_counter() - started - timed.seconds, timed.returned_bytes
        return Costs(*(total / (trainer.steps - before) for total in totals))


def main(recipe: str, start_from: str = "", workers: int = 1, rounds: int = 2) -> None:
    settings = load_recipe(recipe, {"start_from": start_from, "imitation.steps": 0, "validation.times": 1})
    alone = measure(settings, 1, rounds)
    total = alone.playing + alone.learning
    print(f"self-play: {1000 * alone.playing:.2f} ms a step, {alone.network / alone.playing:.0%} of it in the network")
    print(f"learning: {1000 * alone.learning:.2f} ms a step; a step's sample is {alone.returned_bytes:.0f} bytes")
    for count in (2, 4, 8, 16):
        print(f"{count} workers would be {total / (alone.playing / count + alone.learning):.2f}x as fast")
    print(f"no number of workers is more than {total / alone.learning:.2f}x as fast")
    if workers > 1:
        shared = measure(settings, workers, rounds)
        print(f"{workers} workers are {total / (shared.playing + shared.learning):.2f}x as fast")


if __name__ == "__main__":
    typer.run(main)
