"""What a run asks of its algorithm and gives it, and the check of what comes back. Ours use this as a user's does."""

import copy
import inspect
import math
import operator
import pkgutil
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from griddojo import InputError
from griddojo.core.agent_calls import CanClose, offers
from griddojo.core.game import Game
from griddojo.core.vector import GameVectorEnv
from griddojo_agents.agent.user_code import call_checked, import_callable
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.algorithms.optimizer import Optimizer
from griddojo_agents.learning.kinds import ALGORITHMS
from griddojo_agents.learning.networks.network import Network, as_array
from griddojo_agents.learning.policy import Policy
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.weights import Description
from griddojo_agents.runtime.workers import Pool
from griddojo_agents.runtime.workers.pool import InProcess

Metrics = dict[str, float]

#: A run deals its own episodes from this seed on. `episodes/seeds.py` has the map of all seeds.
TRAINING_SEED = 2**61

_TENSOR, _ITEMS = "$tensor", "$items"


class TrainingSetup(NamedTuple):
    """What an algorithm is made from. The run saves and restores the network and the optimiser by itself.

    Attributes:
        recipe: The run's settings, such as `recipe.steps` and `recipe.reward_scale`.
        task: The env's id and arguments, with the recipe's `train_args`.
        game: The rules, with the kind of observation that the network takes.
        description: What the weights files will say about the network.
        network: A `torch.nn.Module` on the recipe's device. `network(observations, masks)` takes arrays or tensors,
            and returns masked logits and values. Validation and the trained agent use it.
        optimizer: A `torch.optim.Optimizer` for the network, as the recipe asks. It also has `set_rate(rate)`.
    """

    recipe: Recipe
    task: Task
    game: Game
    description: Description
    network: Network
    optimizer: Optimizer

    def make_envs(self, num_envs: int, autoreset_mode: str = "NextStep", **env_args: Any) -> GameVectorEnv:
        """A Gymnasium vector env of the training task, whose observations are of the network's kind."""
        task = self.task.changed({"observation": self.game.observation, **env_args})
        return task.make_batch(num_envs, autoreset_mode)

    def policy(self, network: Network | None = None) -> Policy:
        """The network in training, or this copy of it, in the form that agents and searches take."""
        predict = (self.network if network is None else network).predict
        return Policy(predict, self.game, self.description.reward_scale, self.description.discount)

    def policy_for(self, pool: Pool, network: Network | None = None) -> Policy:
        """Likewise, for jobs that go to the pool before the weights change again. Workers play on their CPUs."""
        network = self.network if network is None else network
        if not isinstance(pool, InProcess) and network.device.type != "cpu":
            network = copy.deepcopy(network).cpu()
        return self.policy(network)._replace(predict=network.compiled() or network.predict)


class Algorithm(Protocol):
    """What `algorithm = "python:MODULE:NAME"` names. It is made as `NAME(setup, **algorithm_options)`.

    Only `iterate` is required. These methods are optional:

    - `get_state()` returns all else that a resumed run needs: a dict of tensors, arrays, numbers, text and None, in
      any nesting of dicts and lists. A torch `state_dict()` is such a dict. `set_state(state)` gets it back from a
      file, with tensors on the CPU and lists for tuples.
    - `close()` is called when training stops.
    """

    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Mapping[str, Any]]:
        """Play a little, and learn from it. Checkpoints and validation happen between calls.

        Args:
            seed: A 64-bit seed for this call, whose starts no evaluation deals. torch, NumPy and `random` have been
                seeded already. If the outcome depends only on these, on the setup and on the state, a resumed run
                matches an unbroken one.
            progress: The share of the steps that is done, from 0 to 1, for schedules.
            pool: The run's workers. `pool.map(function, jobs)` yields `(index, result)` as the jobs finish.

        Returns:
            The number of steps that were played, at least 1, and numbers to log, by name.
        """


class CanGetState(Protocol):
    def get_state(self) -> Any: ...


class CanSetState(Protocol):
    def set_state(self, state: Any) -> None: ...


class CheckedAlgorithm:
    """An `Algorithm` with all its optional methods, and a state that an archive can hold."""

    def __init__(self, name: str, setup: TrainingSetup) -> None:
        self._name = f"The algorithm {name}"
        if name in ALGORITHMS:
            factory, options = pkgutil.resolve_name(f"{__package__}.{ALGORITHMS[name].factory}"), {}
        else:
            factory, options = import_callable(name, "algorithm"), setup.recipe.model_dump()["algorithm_options"]
        # A user's algorithm deals its boards from the seed as it is, so that must be one that no evaluation uses.
        self._seed_bits = 0 if name in ALGORITHMS else TRAINING_SEED
        self._algorithm = call_checked(name, factory, {"setup": setup}, **options)
        try:
            inspect.signature(self._algorithm.iterate).bind("seed", "progress", "pool")
        except (AttributeError, TypeError):
            raise InputError(f"{self._name} has no method iterate(seed, progress, pool).") from None
        if offers(self._algorithm, CanGetState) != offers(self._algorithm, CanSetState):
            raise InputError(f"{self._name} needs both get_state() and set_state(state), or neither.")
        self.get_state()  # so that one that cannot be saved shows now

    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Metrics]:
        """The steps, and the finite metrics. A metric whose name has no group is put in `train/`."""
        seed |= self._seed_bits
        returned = self._algorithm.iterate(seed, progress, pool)
        try:
            steps, metrics = returned
            steps = operator.index(steps)
            numbers = {name if "/" in name else f"train/{name}": _number(value) for name, value in metrics.items()}
        except (TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise InputError(
                f"{self._name} must return (steps, metrics) from iterate: an int and a dict of numbers. {error}"
            ) from None
        if steps < 1:
            raise InputError(f"{self._name} returned {steps} steps from iterate, so its run would never end.")
        if taken := [name for name in numbers if name.startswith("validation/")]:
            raise InputError(f"{self._name} returned the metric {taken[0]!r}, but validation/ belongs to the run.")
        return steps, {name: value for name, value in numbers.items() if math.isfinite(value)}

    def get_state(self) -> Any:
        """The algorithm's state, as arrays and JSON values."""
        return self._encoded(self._algorithm.get_state() if offers(self._algorithm, CanGetState) else {})

    def set_state(self, state: Any) -> None:
        """Go on from what `get_state` gave."""
        if offers(self._algorithm, CanSetState):
            self._algorithm.set_state(_decoded(state))

    def close(self) -> None:
        """Let the algorithm close what it holds."""
        if offers(self._algorithm, CanClose):
            self._algorithm.close()

    def _encoded(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return {_TENSOR: as_array(value)}
        if isinstance(value, Mapping):
            if all(isinstance(key, str) and "/" not in key and not key.startswith("$") for key in value):
                return {key: self._encoded(item) for key, item in value.items()}
            return {_ITEMS: self._encoded(list(value.items()))}  # a torch optimiser's state has numbers for keys
        if isinstance(value, list | tuple):
            return [self._encoded(item) for item in value]
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, str | int | float | None) or (
            isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
        ):
            return value
        raise InputError(
            f"{self._name} has a {type(value).__name__} in its state. A checkpoint holds tensors, arrays of numbers, "
            "numbers, text and None, in dicts and lists."
        )


def _number(value: Any) -> float:
    return float(value.detach() if isinstance(value, torch.Tensor) else value)


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    if _TENSOR in value:
        return torch.tensor(value[_TENSOR])
    if _ITEMS in value:
        return {tuple(key) if isinstance(key, list) else key: item for key, item in _decoded(value[_ITEMS])}
    return {key: _decoded(item) for key, item in value.items()}
