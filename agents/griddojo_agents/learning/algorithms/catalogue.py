"""Makes the algorithm that a recipe names, and checks what it hands back."""

import importlib
import inspect
import math
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from griddojo import InputError
from griddojo_agents.agent.user_code import PYTHON, call_checked, import_callable
from griddojo_agents.episodes.provenance import Provenance, provenance_of
from griddojo_agents.learning.algorithms.interface import TRAINING_SEED, Metrics, TrainingSetup
from griddojo_agents.learning.networks.network import as_array
from griddojo_agents.runtime.workers import Pool

_OURS = {
    "ppo": "ppo.algorithm:Ppo",
    "alphazero": "supervised.alphazero:AlphaZero",
    "value_iteration": "supervised.value_iteration:ValueIteration",
    "teacher": "supervised.teacher:TeacherImitation",
    "dataset": "supervised.dataset:DatasetImitation",
}
_TENSOR, _ITEMS = "$tensor", "$items"


class CheckedAlgorithm:
    """An `Algorithm` with all its optional methods, and a state that an archive can hold."""

    def __init__(self, name: str, setup: TrainingSetup) -> None:
        self._name, recipe = f"The algorithm {name}", setup.recipe
        if name.startswith(PYTHON):
            factory, options = import_callable(name, "algorithm"), recipe.model_dump()["algorithm_options"]
        else:
            kind = name if name != "imitation" else "teacher" if recipe.imitation.teacher else "dataset"
            module, attribute = _OURS[kind].split(":")
            factory, options = getattr(importlib.import_module(f"{__package__}.{module}"), attribute), {}
        # A user's algorithm deals its boards from the seed as it is, so that must be one that no evaluation uses.
        self._seed_bits = TRAINING_SEED if name.startswith(PYTHON) else 0
        self._algorithm = call_checked(name, factory, {"setup": setup}, **options)
        try:
            inspect.signature(self._algorithm.iterate).bind("seed", "progress", "pool")
        except (AttributeError, TypeError):
            raise InputError(f"{self._name} has no method iterate(seed, progress, pool).") from None
        if hasattr(self._algorithm, "get_state") != hasattr(self._algorithm, "set_state"):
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

    @property
    def provenance(self) -> Provenance:
        """That of the teacher or the dataset that it learns from."""
        return provenance_of(self._algorithm)

    def get_state(self) -> Any:
        """The algorithm's state, as arrays and JSON values."""
        return self._encoded(getattr(self._algorithm, "get_state", dict)())

    def set_state(self, state: Any) -> None:
        """Go on from what `get_state` gave."""
        if hasattr(self._algorithm, "set_state"):
            self._algorithm.set_state(_decoded(state))

    def close(self) -> None:
        """Let the algorithm close what it holds."""
        getattr(self._algorithm, "close", lambda: None)()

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
