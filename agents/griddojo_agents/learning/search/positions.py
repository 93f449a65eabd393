"""The positions of a tree search, which the game's own kernel plays on."""

import functools

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.batch import MAX_STEPS
from griddojo.core.game import Game
from griddojo.core.jit import pinned
from griddojo.core.planning import observe
from griddojo.core.state import State, put, take
from griddojo.core.stepping import LEAVE, RAISE, Episodes, StepConfig, StepOutput


class Positions:
    """Each has a *slot*, and the roots take the first ones."""

    def __init__(self, game: Game, roots: State, slots: int) -> None:
        self._game, self._position, first = game, game.allocate(slots), np.arange(len(roots))
        self._episodes = Episodes(np.zeros(slots, np.uint64), np.zeros(slots, np.int32), np.zeros(slots, np.int8))
        put(self._position, first, roots.position)
        put(self._episodes, first, roots.episodes)
        config = StepConfig(MAX_STEPS + 1, RAISE, LEAVE, game.observation != "board", game.num_actions)
        boards = game.rules(), self._position, self._episodes, config, False
        step = pinned(game.kernels.step, *boards, first, first, game.observations.new_output(1))
        self._step = functools.partial(step, *boards)

    def play(self, parents: Array, actions: Array, first: int) -> StepOutput:
        """Put what these legal int64 actions lead to in the slots from `first` on."""
        end, out = first + len(parents), self._game.observations.new_output(len(parents))
        for array in (*self._position, *self._episodes):
            array[first:end] = array.take(parents, axis=0)
        self._step(np.arange(first, end), actions, out)
        return out

    def inputs(self, out: StepOutput, rows: Array, first: int) -> tuple[Array, Array]:
        """A network's observations and masks for these rows of what `play` returned."""
        game, masks = self._game, out.mask[rows].view(np.bool_)
        if game.observation != "pixels":
            return game.observations.of(out.observation[rows], None, self._episodes.status), masks
        slots = first + rows
        return observe(State.unchecked(game, take(self._position, slots), take(self._episodes, slots))), masks
