"""Gomoku agents: any engine as an agent, and the `threat` agents.

The numbered levels are frozen, and tests/data/level_*games.json store their games. `threat:ms=` does not call the
prover, whose nodes gain nothing over the search's at short times.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.agent_calls import close_agent
from griddojo.core.arrays import Array, as_numbers
from griddojo.core.errors import InputError, check_number
from griddojo.core.observations import as_batch
from griddojo.core.planning import game_of
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, EMPTY, N_IN_ROW, WHITE, overline_wins, rule_code
from griddojo_agents.agent.base import Advice, Analysis, BuiltInAgent
from griddojo_agents.agent.swap2 import Reply
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights
from griddojo_agents.baselines.gomoku.evaluation.windows import choose_moves
from griddojo_agents.baselines.gomoku.interface import (
    Engine,
    Limits,
    SearchResult,
    ask_engine,
    check_engine,
    start_engine,
)
from griddojo_agents.baselines.gomoku.search.engine import SearchEngine
from griddojo_agents.baselines.gomoku.swap2 import swap2_reply


class Level(NamedTuple):
    """How far a numbered level searches, and the largest random bonus for a move, in points of score."""

    limits: Limits
    noise: int
    evaluator: str = "classic"


LEVELS = {
    2: Level(Limits(nodes=200, depth=1), 300),
    3: Level(Limits(nodes=450), 60),
    4: Level(Limits(nodes=3_000), 20),
    5: Level(Limits(nodes=200_000), 10),
    6: Level(Limits(nodes=800_000), 5, "network"),
}

_MARGIN_SECONDS = 0.002  # for all of a move but its search
_SUREST_ESTIMATE = 0.98  # an analysis shows more only for a forced result


class WindowAgent(BuiltInAgent):
    """`threat:1`: it looks one move ahead, for a whole batch in one call, and needs no engine.

    With `noise`, that share of its moves is random, which gives a curriculum its steps up from `random`.
    """

    game: Gomoku
    is_thread_safe = True

    def __init__(self, game: Gomoku, seed: int | None, *, noise: float = 0) -> None:
        super().__init__(game, seed)
        self._noise = check_number("noise", noise, 0, 1)
        # The scorer sees the mover as 1 whatever its colour, so it is told only whether overlines win.
        rules = ("freestyle" if overline_wins(colour, game.rule_code) else "standard" for colour in (BLACK, WHITE))
        black, white = (rule_code(rule, game.n_in_row) for rule in rules)
        self._rules = np.array([(white, black), (black, white)])

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        stones, colours = self.game.relative_boards(observations)
        actions = np.empty(len(masks), np.int64)
        rules = self._rules.take(colours == BLACK, axis=0)
        choose_moves(stones.reshape(len(masks), *self.game.shape), rules, masks, self._noise, rng, actions)
        return actions


class EngineAgent(BuiltInAgent):
    """An `Engine` as an agent for a Gomoku env: it plays, serves as an opponent, analyses and teaches.

    The engine thinks about each move within `limits`. Without a limit in seconds it gets a `new_game` before every
    move, so that a move depends on the position and the seed alone. With one, it remembers its searches until `reset`.
    """

    game: Gomoku

    def __init__(self, engine: Engine, env: Any, limits: Limits, seed: int | None = None) -> None:
        if not isinstance(game := game_of(env), Gomoku):
            raise InputError(f"An engine plays Gomoku, not {game.name}.")
        if not isinstance(limits, Limits):
            raise InputError(f"Give the limits as in Limits(seconds=0.1) or Limits(nodes=3000), not {limits!r}.")
        super().__init__(game, seed)
        self.engine, self.limits = check_engine(engine), limits
        if game.n_in_row != N_IN_ROW:
            start_engine(engine, game)  # which refuses one that knows only five
        self.reset()  # an engine on a clock loads now, and not on its first move's time

    def reset(self, seed: int | None = None) -> None:
        """Start a game."""
        super().reset(seed)
        if self.limits.seconds is not None:
            start_engine(self.engine, self.game)

    def advise(self, observations: Array, masks: Array, seeds: Any) -> Advice:
        """For imitation: each board's move, and the value of its search."""
        actions, values = self._moves_and_values(*self._checked(observations, masks, seeds))
        return Advice(actions, actions[:, None] == np.arange(self.game.cells), values)

    def analyse(self, observation: Array, action_mask: Array) -> Analysis:
        """The best line and its value, without the variety that a seed gives to play."""
        batch = as_batch(observation), as_numbers("the mask", action_mask)[None]
        (result,) = self._think(*self._checked(*batch, [0])[:2], [None])
        value = result.value
        if value is not None and abs(value) < 1:
            value = math.copysign(min(abs(value), _SUREST_ESTIMATE), value)
        return Analysis(None, value, tuple(map(int, result.line)))

    def swap2(self, moves: Sequence[int]) -> Reply:
        """Its part in a Swap2 opening of 0, 3 or 5 stones, within the limits of one move: stones, or a colour."""
        start_engine(self.engine, self.game)
        return swap2_reply(self.engine, self.game, moves, self.limits, int(self._rng.integers(2**63)))

    def interrupt(self) -> None:
        """From another thread: play the best move so far."""
        self.engine.stop()

    def close(self) -> None:
        """Close the engine, if it has a `close`."""
        close_agent(self.engine)

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        return self._moves_and_values(observations, masks, rng)[0]

    def _moves_and_values(self, observations: Array, masks: Array, rng: Array) -> tuple[Array, Array]:
        """A search of one ply, as before a forced move, gives no value worth learning unless it ends the game."""
        results = self._think(observations, masks, rng.tolist())
        values = [np.nan if r.value is None or (r.depth == 1 and abs(r.value) < 1) else r.value for r in results]
        return np.array([result.line[0] for result in results], np.int64), np.array(values, float)

    def _think(self, observations: Array, masks: Array, seeds: list[Any]) -> list[SearchResult]:
        results = []
        for stones, colour, mask, seed in zip(*self.game.relative_boards(observations), masks, seeds, strict=True):
            if not (offered := mask & (stones == EMPTY)).any():  # the game is over, and any action will do
                results.append(SearchResult((int(mask.argmax()),)))
                continue
            if self.limits.seconds is None:
                start_engine(self.engine, self.game)
            board = (stones * colour).reshape(self.game.shape)
            results.append(ask_engine(self.engine, board, int(colour), offered, self.limits, seed))
        return results


class LevelAgent(EngineAgent):
    """`threat:2` to `threat:6`. A level counts nodes, not time, so it plays the same on any machine."""

    def __init__(self, game: Gomoku, seed: int | None, level: int) -> None:
        limits, noise, evaluator = LEVELS[level]
        super().__init__(SearchEngine(weights=shipped_weights(evaluator), noise=noise), game, limits, seed)


class TimedAgent(EngineAgent):
    """`threat:ms=`: the best move that our engine finds in that many milliseconds, on so many threads."""

    def __init__(self, game: Gomoku, seed: int | None, *, ms: float = 1000, threads: int = 1) -> None:
        seconds = max(0, check_number("ms", ms, 0, 86_400_000) / 1000 - _MARGIN_SECONDS)
        super().__init__(SearchEngine(threads=threads), game, Limits(seconds=seconds), seed)
