"""What an agent is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from griddojo import InputError
from griddojo.core.agent_calls import CanAct, CanReset
from griddojo.core.arrays import Array, as_int8, as_numbers
from griddojo.core.errors import check_int
from griddojo.core.game import Game
from griddojo.core.observations import as_batch
from griddojo.core.planning import checked_observations


class Analysis(NamedTuple):
    """What an agent's optional `analyse(observation, action_mask)` returns. It may leave out any part."""

    probabilities: Array | None = None  # float (actions,): sums to 1, and is 0 off the mask
    value: float | None = None  # the return that the side to act expects; in Gomoku from -1 to 1
    line: tuple[int, ...] = ()  # the best actions from here on, both sides' in Gomoku


class Agent(CanReset, CanAct, Protocol):
    """Anything with `reset` and `act` can play. Each `Can...` protocol is an ability that it may add."""


class CanAnalyse(Protocol):
    def analyse(self, observation: Array, action_mask: Array) -> Analysis:
        """Say what it makes of a position, for overlays and reviews."""


class CanAdvise(Protocol):
    def advise(self, observations: Array, masks: Array, seeds: Any) -> "Advice":
        """Say how good each action is on many boards at once. The arguments are those of `act_seeded`."""


class CanInterrupt(Protocol):
    def interrupt(self) -> None:
        """From any thread: end the search or the request that is under way."""


class CanSwap2(Protocol):
    def swap2(self, moves: list[int]) -> str | Sequence[int] | None:
        """After 0, 3 or 5 stones: the actions that it places, or a colour. With None, our engine answers for it."""


class BuiltInAgent(ABC):
    """The base of our agents, whose move is a pure function of the position and a seed.

    They read every kind of observation, also inside the dict of `observation_keys`. A subclass writes `_choose`.
    """

    #: Whether a batch with `num_threads` may ask it about several parts of its boards at once.
    is_thread_safe = False
    #: Whether `_choose` gets int8 planes or boards, whatever the env observes. An agent that sets this to False
    #: gets the frames of an env with `observation="pixels"` as they are.
    takes_planes = True

    def __init__(self, game: Game, seed: int | None) -> None:
        self.game = game
        self._rng = np.random.default_rng(None if seed is None else check_int("seed", seed, 0))

    def reset(self, seed: int | None = None) -> None:
        """Seed the generator that `act` and `act_batch` draw on. Without a seed it carries on."""
        if seed is not None:
            self._rng = np.random.default_rng(check_int("seed", seed, 0))

    def act(self, observation: Array, action_mask: Array) -> int:
        """Choose an action for one observation and its mask."""
        return int(self.act_batch(as_batch(observation), as_numbers("the mask", action_mask)[None])[0])

    def act_batch(self, observations: Array, masks: Array) -> Array:
        """Choose an int64 action for each row of a batch of observations and masks."""
        masks = as_numbers("the masks", masks)
        return self.act_seeded(observations, masks, self._rng.bit_generator.random_raw(masks.shape[:1]))

    def act_seeded(self, observations: Array, masks: Array, seeds: Any) -> Array:
        """Like `act_batch`, with a uint64 seed for each row. Each action depends on its own row alone."""
        return self._choose(*self._checked(observations, masks, seeds))

    def _checked_observations(self, observations: Any) -> Array:
        if not self.takes_planes and self.game.observation == "pixels":
            return self.game.observations.check_frames(observations)
        return checked_observations(observations, self.game)

    def _checked(self, observations: Any, masks: Any, seeds: Any) -> tuple[Array, Array, Array]:
        observations, masks = self._checked_observations(observations), as_numbers("the masks", masks)
        expected = (len(observations), self.game.num_actions)
        if masks.shape != expected or np.shape(seeds) != expected[:1]:
            raise InputError(f"Expected masks of shape {expected} and a seed for each, not shape {masks.shape}.")
        masks = np.require(masks if masks.dtype == bool else as_int8("the masks", masks, 0, 1), np.bool_, ["C", "W"])
        if not masks.any(axis=1).all():
            raise InputError("A mask offers no action. Pass the one from info['action_mask'].")
        return observations, masks, np.array(seeds, np.uint64)

    @abstractmethod
    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        """int64 actions for checked arguments. `rng` is the caller's own array of generator states."""


class Advice(NamedTuple):
    """For each board: the chosen action, each action's probability, and the expected return."""

    actions: Array  # int64 (boards,)
    probabilities: Array  # float (boards, actions)
    values: Array  # float (boards,); NaN where there is none


class Adviser(BuiltInAgent):
    """An agent that also says how good each action is, for many boards at once. Imitation learns the most from it."""

    def advise(self, observations: Array, masks: Array, seeds: Any) -> Advice:
        """The advice for each row of a batch. The arguments are those of `act_seeded`."""
        return self._advise(*self._checked(observations, masks, seeds))

    def analyse(self, observation: Array, action_mask: Array) -> Analysis:
        """The probabilities, the value and the best action for one observation."""
        actions, probabilities, values = self.advise(
            as_batch(observation), as_numbers("the mask", action_mask)[None], [0]
        )
        return Analysis(probabilities[0], None if np.isnan(values[0]) else float(values[0]), (int(actions[0]),))

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        return self._advise(observations, masks, rng).actions

    @abstractmethod
    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice: ...


def softmax(logits: Array) -> Array:
    """Probabilities from `(rows, actions)` logits."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
