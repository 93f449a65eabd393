"""Asks an agent for moves in the best way that it offers."""

import warnings
from typing import Any

import numpy as np

from griddojo.core.arrays import Array, as_actions
from griddojo.core.errors import ForfeitError, InputError
from griddojo.core.stepping import RESIGN


def is_seeded(agent: Any) -> bool:
    """Whether the agent has `act_seeded(observations, masks, seeds)`.

    That method is a pure function of its arguments, row by row. So a board's game does not depend on
    which other boards share its batch, and the agent needs no `reset`.
    """
    return hasattr(agent, "act_seeded")


def takes_planes(agent: Any) -> bool:
    """Whether the agent may be handed the planes in place of any other observation, which spares drawing them."""
    return getattr(agent, "takes_planes", False)


def move_seeds(episode_seeds: Array, steps: Array) -> Array:
    """A uint64 for each move, from its episode's uint64 and the number of steps before it."""
    return episode_seeds + steps.astype(np.uint64) * np.uint64(0xD1342543DE82EF95)


def get_actions(agent: Any, observations: Any, masks: Array, seeds: Array) -> Array:
    """One int64 action for each row of the bool `masks`. `observations` may be dicts, or a dict of arrays."""
    if is_seeded(agent):
        actions = agent.act_seeded(_batched(observations), masks, seeds)
    elif hasattr(agent, "act_batch"):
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


def start_episode(agent: Any, episode_seed: np.uint64) -> None:
    """Call the agent's `reset`, if it has one, with a seed that any library accepts."""
    if hasattr(agent, "reset"):
        agent.reset(seed=int(episode_seed) % 2**31)


def tell_opening(agent: Any, game: Any, start: Any) -> None:
    """Give an agent that has `note_opening` the moves of a checked start, whose order no observation shows."""
    if start and "moves" in start and "board" not in start and hasattr(agent, "note_opening"):
        agent.note_opening(game.parse_moves(start["moves"]) if isinstance(start["moves"], str) else start["moves"])
