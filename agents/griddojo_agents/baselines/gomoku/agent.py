"""The `threat` agents."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import check_number
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, EMPTY, FREESTYLE, RULES, STANDARD, WHITE, overline_wins
from griddojo_agents.agent.base import Advice, BuiltInAgent
from griddojo_agents.baselines.gomoku.windows import choose_moves

if TYPE_CHECKING:
    from griddojo_agents.baselines.gomoku.engine import Engine, Thought


class Level(NamedTuple):
    depth: int
    nodes: int
    whim: int  # the largest random bonus for a move, in the units of the score


LEVELS = {2: Level(1, 200, 300), 3: Level(60, 450, 60), 4: Level(60, 3_000, 20), 5: Level(60, 200_000, 10)}

_NODES_PER_SECOND = 1_000_000  # only sizes the table
_MARGIN_SECONDS = 0.002


class WindowAgent(BuiltInAgent):
    """`threat:1`. With `noise`, that share of its moves is random: a curriculum's steps up from `random`."""

    game: Gomoku
    is_thread_safe = True

    def __init__(self, game: Gomoku, seed: int | None, *, noise: float = 0) -> None:
        super().__init__(game, seed)
        self._noise = check_number("noise", noise, 0, 1)
        # The scorer sees the mover as 1 whatever its colour, so it is told only whether overlines win.
        black, white = (FREESTYLE if overline_wins(c, RULES.index(game.rule)) else STANDARD for c in (BLACK, WHITE))
        self._rules = np.array([(white, black), (black, white)])

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        stones, colours = self.game.relative_boards(observations)
        actions = np.empty(len(masks), np.int64)
        rules = self._rules.take(colours == BLACK, axis=0)
        choose_moves(stones.reshape(len(masks), *self.game.shape), rules, masks, self._noise, rng, actions)
        return actions


class SearchAgent(BuiltInAgent):
    game: Gomoku

    def __init__(self, game: Gomoku, seed: int | None) -> None:
        super().__init__(game, seed)
        self._engine: Engine | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engine": None}

    @property
    def engine(self) -> "Engine":
        if self._engine is None:
            from griddojo_agents.baselines.gomoku.engine import Engine

            self._engine = Engine(self.game.size, RULES.index(self.game.rule))
            self._engine.warm_up()
        return self._engine

    @abstractmethod
    def _think(self, board: Array, colour: int, mask: Array, noise: Array) -> "Thought":
        """`noise` is a random word for each action."""

    def advise(self, observations: Array, masks: Array, seeds: Any) -> Advice:
        """For imitation: its move, and the value of its search."""
        actions, values = self._judge(*self._checked(observations, masks, seeds))
        return Advice(actions, actions[:, None] == np.arange(self.game.cells), values)

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        return self._judge(observations, masks, rng)[0]

    def _judge(self, observations: Array, masks: Array, rng: Array) -> tuple[Array, Array]:
        stones, colours = self.game.relative_boards(observations)
        offered = masks & (stones == EMPTY)
        actions, values = masks.argmax(axis=1), np.full(len(masks), np.nan)
        for i in np.flatnonzero(offered.any(axis=1)):
            colour, noise = int(colours[i]), np.random.PCG64(int(rng[i])).random_raw(self.game.cells)
            thought = self._think(stones[i] * colour, colour, offered[i], noise)
            actions[i], values[i] = thought.line[0], thought.value if thought.is_searched else np.nan
        return actions, values


class LevelAgent(SearchAgent):
    """`threat:2` and up. A level counts nodes, not time, and starts each move with an empty memory."""

    def __init__(self, game: Gomoku, seed: int | None, level: int) -> None:
        super().__init__(game, seed)
        self._level = LEVELS[level]

    def _think(self, board: Array, colour: int, mask: Array, noise: Array) -> "Thought":
        depth, nodes, whim = self._level
        self.engine.forget(nodes)
        return self.engine.think(board, colour, mask, nodes=nodes, depth=depth, whims=noise % (whim + 1))


class TimedAgent(SearchAgent):
    """`threat:ms=`: the best move that it finds in that time. It remembers its searches until `reset`."""

    def __init__(self, game: Gomoku, seed: int | None, *, ms: float = 1000) -> None:
        super().__init__(game, seed)
        self.seconds = check_number("ms", ms, 0, 86_400_000) / 1000
        self.reset()  # loads the engine now, and not on the first move's time

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self.engine.forget(4 * self.seconds * _NODES_PER_SECOND)

    def _think(self, board: Array, colour: int, mask: Array, noise: Array) -> "Thought":
        whims = noise % (8 if np.count_nonzero(board) < 6 else 1)
        return self.engine.think(board, colour, mask, seconds=self.seconds - _MARGIN_SECONDS, whims=whims)
