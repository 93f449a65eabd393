"""How an engine plays Swap2: it places the stones that it finds most even, and takes the better colour."""

import dataclasses
import time
from collections.abc import Sequence

import numpy as np

from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, EMPTY, WHITE
from griddojo_agents.agent.swap2 import PLACEMENTS, Reply
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights
from griddojo_agents.baselines.gomoku.interface import Engine, Limits, ask_engine, start_engine
from griddojo_agents.baselines.gomoku.search.engine import SearchEngine

_CANDIDATES = 24
_SPREAD = 3  # the stones lie within this many cells of the first
_TOO_CLOSE = 0.05  # at a value this near to 0 it leaves the choice to the opener
_LEAST_NODES = 200
_STAND_IN = Limits(nodes=_CANDIDATES * 3000)


def swap2_reply(engine: Engine, game: Gomoku, moves: Sequence[int], limits: Limits, seed: int) -> Reply:
    """The reply to 0, 3 or 5 stones. `limits` is for all of its searches together, and `new_game` has been called."""
    game.require_five("Swap2")
    started = time.monotonic()

    def whites_value(stones: Sequence[int], shares: int, shares_left: int) -> float:
        seconds, nodes = limits.seconds, limits.nodes and max(_LEAST_NODES, limits.nodes // shares)
        if seconds is not None:
            seconds = max(0, started + seconds - time.monotonic()) / shares_left
        board = np.zeros(game.cells, np.int8)
        board[list(stones[::2])], board[list(stones[1::2])] = BLACK, WHITE
        share = dataclasses.replace(limits, seconds=seconds, nodes=nodes)
        return ask_engine(engine, board.reshape(game.shape), WHITE, board == EMPTY, share, None).value or 0

    count = PLACEMENTS[len(moves)]
    if moves:
        value = whites_value(moves, *[2 if count else 1] * 2)
        if not count or abs(value) > _TOO_CLOSE:
            return "white" if value > 0 else "black"
    rng = np.random.default_rng(seed)
    candidates = [_nearby_stones(game.size, moves, count, rng) for _ in range(_CANDIDATES)]
    leads = [abs(whites_value([*moves, *each], _CANDIDATES, _CANDIDATES - n)) for n, each in enumerate(candidates)]
    return candidates[int(np.argmin(leads))]


def stand_in(game: Gomoku, moves: Sequence[int], seed: int) -> Reply:
    """The reply for an agent that does not know Swap2."""
    start_engine(engine := SearchEngine(weights=shipped_weights("classic")), game)
    return swap2_reply(engine, game, moves, _STAND_IN, seed)


def _nearby_stones(size: int, moves: Sequence[int], count: int, rng: np.random.Generator) -> tuple[int, ...]:
    """An opening may lie anywhere but on the edge, since Black's lead is too large in the middle of the board."""
    rows, cols = np.divmod(np.arange(size * size), size)
    row, col = divmod(moves[0], size) if moves else rng.integers(1, size - 1, 2)
    is_near = np.maximum(abs(rows - row), abs(cols - col)) <= _SPREAD
    is_near[list(moves)] = False
    return tuple(rng.choice(np.flatnonzero(is_near), count, replace=False).tolist())
