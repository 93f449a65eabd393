"""Gives a policy the kind of observation that it takes, whichever kind the env gives."""

from contextlib import closing

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo.core.game import Game
from griddojo.core.planning import from_observation, legal_mask, observe
from griddojo.core.state import State


def converted(observations: Array, given: Game, wanted: Game) -> Array:
    """Checked observations of the game `given`, as the game `wanted` shows the same positions."""
    if observations.shape[1:] == wanted.observations.shape:
        return observations
    return observe(state_in(wanted, observations, given))


def state_in(wanted: Game, observations: Array, given: Game) -> State:
    """The state behind observations of the game `given`, with the observation and reward of the game `wanted`."""
    seen = from_observation(observations, given)
    return State.unchecked(wanted, seen.position, seen.episodes)


def sample_inputs(game: Game, count: int) -> tuple[Array, Array]:
    """The observations and bool masks of `count` starts, which are always the same, for trying a policy out."""
    with closing(Batch(game, count)) as batch:
        batch.reset(batch.all, range(count))
        return observe(state := batch.get_state()), legal_mask(state)


def with_pictures(state: State, pictures: Array) -> State:
    """The same positions, drawn with these of the game's pictures. Planes do not say which an episode has."""
    game = state.game
    if game.pictures.count == 1:
        return state
    scene = game.pictures.scene(state.position, state.episodes.status)
    return State.unchecked(game, game.pictures.from_scene(scene._replace(picture=pictures))[0], state.episodes)


def withheld_actions(game: Game, legal: Array, masks: Array) -> Array:
    """The actions that a search must not count on in any later position, bool `(boards, actions)`.

    An observation may hide a stock, as Lianliankan's board hides its reshuffles. If the decoded position allows an
    action that is no cell, and the env's mask does not offer it, then that stock is used up.
    """
    return legal & ~masks & (np.arange(game.num_actions) >= game.cells) & game.acts_on_cells
