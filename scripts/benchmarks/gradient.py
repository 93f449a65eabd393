"""What a CPU's options do to the time of one gradient of puzzle15-ppo's network, on a minibatch of 4,096 boards.

    python scripts/benchmarks/gradient.py

Run it on an idle machine. The variants take turns, and the medians are compared. --no-compile leaves out
torch.compile, which needs a C++ compiler. --cpu-time measures on a busy machine, and leaves out the second thread.
"""

import copy
import itertools
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
import typer
from torch import Tensor, nn

from griddojo.puzzle import Puzzle
from griddojo_agents.learning.networks.boards.mlp import Mlp
from griddojo_agents.learning.networks.build import build_network
from griddojo_agents.learning.policy import sample_inputs
from griddojo_agents.learning.stored.recipes import load_recipe


class OneDnnLinear(nn.Linear):
    """Multiplies with oneDNN, where torch would use MKL."""

    def forward(self, inputs: Tensor) -> Tensor:
        return super().forward(inputs.to_mkldnn()).to_dense()


class RowSums(nn.Linear):
    """A first layer that adds up 16 rows of weights. It is given their numbers, so finding them is not timed."""

    def __init__(self, planes: Tensor, width: int) -> None:
        super().__init__(width, planes[0].numel())
        self._rows = planes.flatten(1).nonzero()[:, 1].reshape(len(planes), -1)

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.embedding_bag(self._rows, self.weight, mode="sum")


def main(rounds: int = 15, compile: bool = True, cpu_time: bool = False) -> None:
    recipe, clock = load_recipe("puzzle15-ppo"), time.process_time if cpu_time else time.perf_counter
    plain = build_network(recipe.network, Puzzle()).module
    planes, masks = (torch.from_numpy(array).float() for array in sample_inputs(Puzzle(), recipe.ppo.batch))

    def gradient(module: Callable[..., tuple[Tensor, Tensor]], threads: int = 1, bfloat16: bool = False) -> float:
        torch.set_num_threads(threads)
        started = clock()
        with torch.autocast("cpu", enabled=bfloat16):
            logits, values = module(planes, masks)
        (logits.square().mean() + values.square().mean()).backward()
        return clock() - started

    assert isinstance(plain, Mlp)
    one_dnn, row_sums = copy.deepcopy(plain), copy.deepcopy(plain)
    one_dnn.layers = nn.ModuleList(
        OneDnnLinear(*pair) for pair in itertools.pairwise([planes[0].numel(), *recipe.network.layers])
    )
    row_sums.layers[0] = RowSums(planes, recipe.network.layers[0])
    variants = {
        "one thread": partial(gradient, plain),
        "bfloat16": partial(gradient, plain, bfloat16=True),
        "oneDNN": partial(gradient, one_dnn),
        "embedding_bag": partial(gradient, row_sums),
    }
    variants |= {} if cpu_time else {"two threads": partial(gradient, plain, threads=2)}
    variants |= {"torch.compile": partial(gradient, torch.compile(plain))} if compile else {}
    firsts = {name: variant() for name, variant in variants.items()}
    times = [{name: variant() for name, variant in variants.items()} for _ in range(rounds)]
    medians = {name: statistics.median(each[name] for each in times) for name in variants}
    for name, median in medians.items():
        share = median / medians["one thread"]
        print(f"{name}: {1000 * median:.0f} ms, {share:.2f} of one thread's; the first call took {firsts[name]:.1f} s")


if __name__ == "__main__":
    typer.run(main)
