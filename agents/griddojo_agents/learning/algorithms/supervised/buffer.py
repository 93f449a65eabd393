"""Samples, and the replay buffer that keeps the latest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo.core.state import put, take
from griddojo_agents.learning.algorithms.interface import MOST_BYTES


class Samples(NamedTuple):
    """Positions with their targets, one a row."""

    planes: Array  # uint8: the flat planes, eight cells to a byte
    masks: Array  # uint8: likewise
    policies: Array  # float16 (samples, actions)
    values: Array  # float32 (samples,), in the network's units

    @classmethod
    def of(cls, planes: Array, masks: Array, policies: Array, values: Array) -> "Samples":
        """Those with something to learn: there was a choice, and the policy favours an action that was offered."""
        policies = policies * masks
        kept = (masks.sum(axis=1) > 1) & (policies.sum(axis=1) > 0)
        policies = (policies[kept] / policies[kept].sum(axis=1, keepdims=True)).astype(np.float16)
        bits = (np.packbits(array.reshape(len(kept), -1)[kept], axis=1) for array in (planes, masks))
        return cls(next(bits), next(bits), policies, values[kept].astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        """All of them, in order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Buffer:
    """Keeps the latest `capacity` samples."""

    def __init__(self, game: Game, capacity: int) -> None:
        self._game, self._capacity, self._added = game, capacity, 0
        planes, masks = (-(-bits // 8) for bits in (game.num_planes * game.cells, game.num_actions))
        if capacity > (most := MOST_BYTES // (planes + masks + 2 * game.num_actions + 4)):
            raise InputError(f"A buffer of {capacity:,} samples would take over 16 GB. The most here is {most:,}.")
        self._samples = Samples(
            np.empty((capacity, planes), np.uint8),
            np.empty((capacity, masks), np.uint8),
            np.empty((capacity, game.num_actions), np.float16),
            np.empty(capacity, np.float32),
        )

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, samples: Samples) -> None:
        """Overwrite the oldest samples with these."""
        count = min(len(samples.values), self._capacity)
        put(self._samples, np.arange(self._added, self._added + count) % self._capacity, (a[:count] for a in samples))
        self._added += count

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        """Uniformly and with replacement. The planes and masks come unpacked, and flat."""
        planes, masks, policies, values = take(self._samples, rng.integers(len(self), size=count))
        planes = np.unpackbits(planes, axis=1, count=self._game.num_planes * self._game.cells).view(np.int8)
        masks = np.unpackbits(masks, axis=1, count=self._game.num_actions).view(np.bool_)
        return Samples(planes, masks, policies, values)

    def get_state(self) -> dict[str, Any]:
        """The samples, and where the next one goes."""
        return {"added": self._added, "samples": [array[: len(self)] for array in self._samples]}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from what `get_state` gave."""
        self._added = max(0, int(state["added"]))
        put(self._samples, slice(len(self)), state["samples"])
