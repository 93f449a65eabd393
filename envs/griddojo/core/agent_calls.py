"""What an env may ask of an agent, with a protocol for each ability, and how it asks in the best way on offer."""

import functools
import warnings
from collections.abc import Sequence
from typing import Any, Protocol, TypeGuard, TypeVar

import numpy as np

from griddojo.core.arrays import Array, as_actions
from griddojo.core.errors import ForfeitError, InputError, check_int
from griddojo.core.stepping import RESIGN

Ability = TypeVar("Ability")


class CanAct(Protocol):
    def act(self, observation: Array, action_mask: Array) -> int:
        """Choose one of the actions that the mask offers."""


class CanReset(Protocol):
    def reset(self, seed: int | None = None) -> None:
        """Called at the start of each episode."""


class CanActBatch(Protocol):
    def act_batch(self, observations: Array, masks: Array) -> Array:
        """Choose an action for each row."""


class CanActSeeded(Protocol):
    def act_seeded(self, observations: Array, masks: Array, seeds: Any) -> Array:
        """Like `act_batch`, with a uint64 for each row, and a pure function of its arguments, row by row.

        So a board's game does not depend on which other boards share its batch, and the agent needs no `reset`.
        """


class CanNoteOpening(Protocol):
    def note_opening(self, moves: Sequence[int]) -> None:
        """Learn the moves that a game starts from, whose order no observation shows."""


class CanClose(Protocol):
    def close(self) -> None:
        """Let go of processes and connections."""


def offers(agent: object, ability: type[Ability]) -> TypeGuard[Ability]:
    """Whether the agent has the one method of this protocol.

    `isinstance` would be slower, and would miss a method that a wrapper forwards by `__getattr__`.
    """
    protocol: type = ability
    return callable(getattr(agent, _method_of(protocol), None))


@functools.cache
def _method_of(ability: type) -> str:
    [name] = (name for name in vars(ability) if not name.startswith("_"))
    return name


def takes_batches(agent: object) -> bool:
    """Whether one agent can play many episodes at once. One that has only `act` may remember its episode."""
    return offers(agent, CanActSeeded) or offers(agent, CanActBatch)


def is_thread_safe(agent: object) -> bool:
    """Whether a batch with `num_threads` may ask the agent about several parts of its boards at once."""
    return getattr(agent, "is_thread_safe", False)


def takes_planes(agent: Any) -> bool:
    """Whether the agent may be handed the planes in place of any other observation, which spares drawing them."""
    return getattr(agent, "takes_planes", False)


def move_seeds(episode_seeds: Array, steps: Array) -> Array:
    """A uint64 for each move, from its episode's uint64 and the number of steps before it."""
    return episode_seeds + steps.astype(np.uint64) * np.uint64(0xD1342543DE82EF95)


def get_actions(agent: Any, observations: Any, masks: Array, seeds: Array) -> Array:
    """One int64 action for each row of the bool `masks`. `observations` may be dicts, or a dict of arrays."""
    actions: Any
    if offers(agent, CanActSeeded):
        actions = agent.act_seeded(_batched(observations), masks, seeds)
    elif offers(agent, CanActBatch):
        actions = agent.act_batch(_batched(observations), masks)
    else:
        if isinstance(observations, dict):
            observations = [{key: part[row] for key, part in observations.items()} for row in range(len(masks))]
        actions = [
            _act_or_resign(agent, observation, mask) for observation, mask in zip(observations, masks, strict=True)
        ]
    try:
        return as_actions(actions, len(masks))
    except InputError as error:
        raise InputError(f"{type(agent).__name__} did not answer with actions. {error}") from None


def _batched(observations: Any) -> Any:
    """A batch of dicts is a dict of arrays, as in Gymnasium's vector envs."""
    if getattr(observations, "dtype", None) == np.dtype(object) and isinstance(observations[0], dict):
        return {key: np.stack([each[key] for each in observations]) for key in observations[0]}
    return observations


def _act_or_resign(agent: Any, observation: Array, mask: Array) -> Any:
    try:
        return agent.act(observation, mask)
    except ForfeitError as error:
        warnings.warn(f"A game is forfeited: {error}", RuntimeWarning, stacklevel=2)
        return RESIGN


def agent_seed(seed: int | None) -> int | None:
    """The seed as a user's agent is handed it: below 2**32, which is all that `np.random.seed` takes."""
    return None if seed is None else check_int("seed", seed, 0) % 2**32


def close_agent(agent: object) -> None:
    """Call the agent's `close`, if it has one."""
    if offers(agent, CanClose):
        agent.close()


def reset_agent(agent: object, seed: int) -> None:
    """Call the agent's `reset`, if it has one."""
    if offers(agent, CanReset):
        agent.reset(seed=agent_seed(seed))


def start_episode(agent: Any, episode_seed: np.uint64) -> None:
    """Reset the agent with a seed that any library accepts."""
    reset_agent(agent, int(episode_seed) % 2**31)


def tell_opening(agent: Any, game: Any, start: Any) -> None:
    """Give an agent that has `note_opening` the moves of a checked start, whose order no observation shows."""
    if start and "moves" in start and "board" not in start and offers(agent, CanNoteOpening):
        agent.note_opening(game.parse_moves(start["moves"]) if isinstance(start["moves"], str) else start["moves"])
