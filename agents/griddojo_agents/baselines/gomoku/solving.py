"""Finds forced wins, and spells them out move by move."""

import time
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, check_choice, check_number
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo.gomoku import Gomoku, GomokuEnv
from griddojo.gomoku.rules import RULES
from griddojo_agents.baselines.gomoku.board import MAX_PLY, STRIDE, load
from griddojo_agents.baselines.gomoku.engine import UNLIMITED, Engine
from griddojo_agents.baselines.gomoku.proofs import CERTAIN, wins_by_fours, wins_by_threats
from griddojo_agents.runtime.stopping import run_stoppably

METHODS = ("vcf", "vct")
DEFAULT_SECONDS = 10
_SHORTENING_NODES = 3000


class ForcedWin(NamedTuple):
    status: Literal["solved", "unsolvable", "unknown"]
    moves: tuple[int, ...]  # both sides', up to the five, with the defence's best tries
    nodes: int
    seconds: float


def solve_gomoku(
    position: Any, *, size: int = 15, rule: str = "freestyle", method: str = "vcf", time_limit: float | None = None
) -> ForcedWin:
    """Whether the side to move wins by continuous fours (`vcf`) or by continuous threats (`vct`).

    `position` is a record such as `"h8i9"`, a list of actions, the env's reset options, or a `State` of one board.
    A `State` brings its own size and rule.
    """
    if isinstance(position, State) and isinstance(position.game, Gomoku):
        size, rule = position.game.size, position.game.rule
    return Prover(size, rule).solve(position, method, time_limit)


class Prover:
    def __init__(self, size: int, rule: str) -> None:
        self._env = GomokuEnv(size=size, rule=rule, opponent=None)
        self._engine, self._size = Engine(size, RULES.index(rule)), size
        self._defender = Engine(size, RULES.index(rule))
        self._defender.warm_up()
        self._play(self.start([]), 0)

    def start(self, position: Any) -> State:
        if isinstance(position, State):
            game = self._env.game
            if not game.plays_like(position.game) or len(position) != 1:
                raise InputError(f"Give the state of one {game.size}x{game.size} board of {game.rule} Gomoku.")
            position = {"board": position.board[0], "to_play": int(position.position.to_play[0])}
        self._env.reset(options=dict(position) if isinstance(position, Mapping) else {"moves": position})
        return self._env.get_state()

    def solve(self, position: Any, method: str = "vcf", time_limit: float | None = None) -> ForcedWin:
        by_threats = check_choice("method", method, METHODS) == "vct"
        seconds = DEFAULT_SECONDS if time_limit is None else check_number("The time limit", time_limit, 0)
        state, m, started = self.start(position), self._engine.memory, time.perf_counter()
        self._engine.forget(UNLIMITED if by_threats else 2**17)
        self._defender.forget(0)
        m["nodes"], m["node_limit"] = 0, UNLIMITED
        status, moves = run_stoppably(lambda: self._spell_out(state, by_threats), m["stop"], seconds)
        return ForcedWin(status, tuple(moves), int(m["nodes"]), time.perf_counter() - started)

    def _spell_out(self, state: State, by_threats: bool) -> tuple[Any, list[int]]:
        moves: list[int] = []
        while not state.terminated[0]:
            action = self._defence(state) if len(moves) % 2 else self._attack(state, by_threats)
            if self._engine.memory["stop"][0]:
                return "unknown", []
            if action is None:
                return "unknown" if moves else "unsolvable", []
            moves.append(action)
            state = self._play(state, action)
        # Under Renju a defender with no legal move at all gets a draw.
        return ("solved", moves) if len(moves) % 2 and state.position.winner[0] else ("unknown", [])

    def _attack(self, state: State, by_threats: bool) -> int | None:
        """A winning move, from as short a run of fours as a little more search finds."""
        m = self._load(state)
        if wins_by_fours(m, MAX_PLY):
            cell, spent = m["line"][0, 0], m["nodes"]
            for fours in range(MAX_PLY):
                if wins_by_fours(m, fours):
                    return self._action(m["line"][0, 0])
                if m["nodes"] > spent + _SHORTENING_NODES or m["stop"][0]:
                    break
            return self._action(cell)
        return self._action(m["line"][0, 0]) if by_threats and wins_by_threats(m, True, CERTAIN, CERTAIN) else None

    def _defence(self, state: State) -> int:
        """Every move loses, so take the one that the engine would try. It searches in a table of its own."""
        mask: Array = legal_mask(state)[0].copy()
        return self._defender.think(
            state.position.board[0].copy(), int(state.position.to_play[0]), mask, nodes=300
        ).line[0]

    def _load(self, state: State) -> Any:
        load(self._engine.memory, state.position.board[0].copy(), int(state.position.to_play[0]))
        return self._engine.memory

    def _action(self, cell: int) -> int:
        return int(cell) // STRIDE * self._size + int(cell) % STRIDE

    @staticmethod
    def _play(state: State, action: int) -> State:
        return next_state(state, np.array([action])).state
