"""Finds forced wins, and spells them out move by move."""

import time
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from griddojo.core.errors import InputError, check_choice, check_number
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo.gomoku import Gomoku, GomokuEnv
from griddojo.gomoku.rules import RULES
from griddojo_agents.baselines.gomoku.board import load
from griddojo_agents.baselines.gomoku.engine import SearchEngine
from griddojo_agents.baselines.gomoku.interface import Limits
from griddojo_agents.baselines.gomoku.network import install, shipped_weights
from griddojo_agents.baselines.gomoku.proofs import INFINITY, wins_by_fours, wins_by_threats
from griddojo_agents.baselines.gomoku.workspace import (
    MAX_PLY,
    MAX_TABLE_ENTRIES,
    UNLIMITED,
    Workspace,
    action_of,
    new_workspace,
)
from griddojo_agents.runtime.stopping import run_stoppably

METHODS = ("vcf", "vct")
DEFAULT_SECONDS = 10

_VCF_TABLE_ENTRIES = 2**20
_SHORTENING_NODES = 3000
_DEFENCE = Limits(nodes=300)

#: The searches that each method tries in turn. Its last one is complete, and any before it is only quicker.
_Search = Literal["fours", "likely threats", "all threats"]
_SEARCHES: dict[str, tuple[_Search, ...]] = {"vcf": ("fours",), "vct": ("likely threats", "all threats")}


class ForcedWin(NamedTuple):
    """The prover's answer.

    `status` is `"solved"` if the side to move has a win by the method, `"unsolvable"` if it is proved to have none,
    and `"unknown"` if the time ran out. `moves` is the win as both sides' actions, up to the five.
    """

    status: Literal["solved", "unsolvable", "unknown"]
    moves: tuple[int, ...]
    nodes: int
    seconds: float


def solve_gomoku(
    position: Any, *, size: int = 15, rule: str = "freestyle", method: str = "vcf", time_limit: float | None = None
) -> ForcedWin:
    """Whether the side to move wins by continuous fours (`vcf`) or by continuous threats (`vct`).

    `position` is a record such as `"h8i9"`, a list of actions, reset options such as `{"board": rows, "to_play": -1}`,
    or a `State` of one board, which brings its own size and rule. `time_limit` is in seconds, and 10 by default.
    """
    if isinstance(position, State) and isinstance(position.game, Gomoku):
        size, rule = position.game.size, position.game.rule
    return Prover(size, rule).solve(position, method, time_limit)


class Prover:
    """Proves forced wins on one size of board under one rule. For many positions it is quicker than `solve_gomoku`."""

    def __init__(self, size: int = 15, rule: str = "freestyle") -> None:
        self._env = GomokuEnv(size=size, rule=rule, opponent=None)
        self._game = self._env.game
        self._workspace = new_workspace(size, RULES.index(rule))
        install(self._workspace, shipped_weights())
        self._salts = np.random.default_rng(0)
        self._defender = SearchEngine()
        self._defender.new_game(size, rule)
        next_state(self.start([]), np.array([0]))  # loads these kernels before any clock runs

    def start(self, position: Any) -> State:
        """The checked state of a position in any form that `solve` takes."""
        if isinstance(position, State):
            if not self._game.plays_like(position.game) or len(position) != 1:
                size, rule = self._game.size, self._game.rule
                raise InputError(f"Give the state of one {size}x{size} board of {rule} Gomoku.")
            position = {"board": position.board[0], "to_play": int(position.position.to_play[0])}
        self._env.reset(options=dict(position) if isinstance(position, Mapping) else {"moves": position})
        return self._env.get_state()

    def solve(self, position: Any, method: str = "vcf", time_limit: float | None = None) -> ForcedWin:
        """As `solve_gomoku`."""
        searches = _SEARCHES[check_choice("method", method, METHODS)]
        seconds = DEFAULT_SECONDS if time_limit is None else check_number("The time limit", time_limit, 0)
        state, w, started = self.start(position), self._workspace, time.perf_counter()
        w["table_mask"] = (_VCF_TABLE_ENTRIES if method == "vcf" else MAX_TABLE_ENTRIES) - 1
        w["nodes"], w["node_limit"] = 0, UNLIMITED
        self._defender.new_game(self._game.size, self._game.rule)
        status, moves = run_stoppably(lambda: self._prove(state, searches), w["stop"], seconds)
        return ForcedWin(status, tuple(moves), int(w["nodes"]), time.perf_counter() - started)

    def stop(self) -> None:
        """Make a `solve` that is running on another thread answer `"unknown"` soon."""
        self._workspace["stop"][0] = True

    def _prove(self, state: State, searches: tuple[_Search, ...]) -> tuple[Any, list[int]]:
        for search in searches:
            moves = self._winning_line(state, search)
            if moves:
                return "solved", moves
            if self._workspace["stop"][0]:
                return "unknown", []
        return "unsolvable", []

    def _winning_line(self, state: State, search: _Search) -> list[int]:
        """Empty if the search finds no win, or is stopped."""
        # A new salt in every key hides what the table holds, which is quicker than clearing it.
        salt, moves = self._salts.integers(2**63), list[int]()
        while not state.terminated[0]:
            action = self._defence(state) if len(moves) % 2 else self._attack(state, search, salt)
            if action is None:
                assert not moves or self._workspace["stop"][0], "a proved win holds against every defence"
                return []
            moves.append(action)
            state = next_state(state, np.array([action])).state
        return moves

    def _attack(self, state: State, search: _Search, salt: Any) -> int | None:
        w = self._workspace
        load(w, state.position.board[0].copy(), int(state.position.to_play[0]))
        w["hash"] ^= salt
        cell = _first_four(w)
        if cell is None and search != "fours" and wins_by_threats(w, True, search == "all threats", INFINITY, INFINITY):
            cell = w["pv"][0, 0]
        return None if cell is None else action_of(cell, self._game.size)

    def _defence(self, state: State) -> int:
        """Every move loses, so take the one that the engine would try."""
        colour = int(state.position.to_play[0])
        return self._defender.think(state.board[0], colour, legal_mask(state)[0], _DEFENCE).line[0]


def _first_four(w: Workspace) -> int | None:
    """The first cell of a VCF, and of as short a one as a little more search finds."""
    if not wins_by_fours(w, MAX_PLY):
        return None
    cell, spent = w["pv"][0, 0], w["nodes"]
    for fours in range(MAX_PLY):
        if wins_by_fours(w, fours):
            return w["pv"][0, 0]
        if w["nodes"] > spent + _SHORTENING_NODES or w["stop"][0]:
            break
    return cell
