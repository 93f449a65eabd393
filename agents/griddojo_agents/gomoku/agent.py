"""The `threat` agents."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, FREESTYLE, RULES, STANDARD, WHITE, overline_wins
from griddojo_agents.base import BuiltInAgent
from griddojo_agents.gomoku.windows import choose_moves

if TYPE_CHECKING:
    from griddojo_agents.gomoku.engine import Engine


class Level(NamedTuple):
    depth: int
    nodes: int
    whim: int  # the largest random bonus for a move, in the units of the score


LEVELS = {2: Level(2, 300, 60), 3: Level(60, 3000, 20)}


class WindowAgent(BuiltInAgent):
    """`threat:1`."""

    game: Gomoku

    def __init__(self, game: Gomoku, seed: int | None) -> None:
        super().__init__(game, seed)
        # The scorer sees the mover as 1 whatever its colour, so it is told only whether overlines win.
        black, white = (FREESTYLE if overline_wins(c, RULES.index(game.rule)) else STANDARD for c in (BLACK, WHITE))
        self._rules = np.array([(white, black), (black, white)])

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        stones, colours = self.game.relative_boards(observations)
        actions = np.empty(len(masks), np.int64)
        rules = self._rules.take(colours == BLACK, axis=0)
        choose_moves(stones.reshape(len(masks), *self.game.shape), rules, masks, rng, actions)
        return actions


class LevelAgent(BuiltInAgent):
    """`threat:2` and up. A level counts nodes, not time, and starts each move with an empty memory."""

    game: Gomoku

    def __init__(self, game: Gomoku, seed: int | None, level: int) -> None:
        super().__init__(game, seed)
        self._level = LEVELS[level]
        self._engine: Engine | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engine": None}

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        if self._engine is None:
            from griddojo_agents.gomoku.engine import Engine

            self._engine = Engine(self.game.size, RULES.index(self.game.rule))
        stones, colours = self.game.relative_boards(observations)
        depth, nodes, whim = self._level
        actions = np.empty(len(masks), np.int64)
        for i, colour in enumerate(colours.tolist()):
            whims = np.random.PCG64(int(rng[i])).random_raw(self.game.cells) % (whim + 1)
            self._engine.forget(nodes)
            mask = masks[i] & (stones[i] == 0)
            thought = self._engine.think(stones[i] * colour, colour, mask, nodes=nodes, depth=depth, whims=whims)
            actions[i] = thought.line[0]
        return actions
