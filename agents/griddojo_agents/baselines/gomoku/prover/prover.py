"""Finds forced wins, and spells them out move by move."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from griddojo.core.errors import InputError, check_choice, check_int, check_number
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo.gomoku import Gomoku, GomokuEnv
from griddojo.gomoku.rules import N_IN_ROW
from griddojo_agents.baselines.gomoku.evaluation import classic
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights
from griddojo_agents.baselines.gomoku.interface import Limits
from griddojo_agents.baselines.gomoku.position.board import load
from griddojo_agents.baselines.gomoku.position.workspace import NO_CELL, UNLIMITED, action_of, new_workspace
from griddojo_agents.baselines.gomoku.prover.plans import COMPLETE, QUICK_ATTACK, QUICK_DEFENCE, Plan, attacker_wins
from griddojo_agents.baselines.gomoku.prover.tables import SLOT_BITS, new_tables
from griddojo_agents.baselines.gomoku.search.engine import SearchEngine
from griddojo_agents.runtime.stopping import run_stoppably

METHODS = tuple(COMPLETE)
DEFAULT_SECONDS = 10

_DEFENCE = Limits(nodes=300)
_BRIEF_NODES = 200_000  # so short a search needs no thread of its own to let Ctrl-C through

T = TypeVar("T")


class ForcedWin(NamedTuple):
    """The prover's answer.

    `status` is `"solved"` if the side to move has a win by the method, `"unsolvable"` if it is proved to have none,
    and `"unknown"` if a limit came first. `moves` is the win as both sides' actions, up to the five.
    """

    status: Literal["solved", "unsolvable", "unknown"]
    moves: tuple[int, ...]
    nodes: int
    seconds: float


def solve_gomoku(
    position: Any,
    *,
    size: int = 15,
    rule: str = "freestyle",
    n_in_row: int = N_IN_ROW,
    method: str = "vcf",
    time_limit: float | None = None,
    node_limit: int | None = None,
) -> ForcedWin:
    """Whether the side to move wins by continuous fours (`vcf`) or by continuous threats (`vct`).

    `position` is a record such as `"h8i9"`, a list of actions, reset options such as `{"board": rows, "to_play": -1}`,
    or a `State` of one board, which brings its own size, rule and `n_in_row`.

    The search ends at `time_limit` seconds or at `node_limit` nodes, and with neither at 10 seconds. With `node_limit`
    alone, the answer is the same on any machine.
    """
    if isinstance(position, State) and isinstance(position.game, Gomoku):
        size, rule, n_in_row = position.game.size, position.game.rule, position.game.n_in_row
    return Prover(size, rule, n_in_row).solve(position, method, time_limit, node_limit=node_limit)


class Prover:
    """Proves forced wins on one size of board under one rule. For many positions it is quicker than `solve_gomoku`.

    Its methods take positions and limits as that function does, and no answer depends on an earlier one. It serves one
    thread at a time.
    """

    def __init__(self, size: int = 15, rule: str = "freestyle", n_in_row: int = N_IN_ROW) -> None:
        self._env = GomokuEnv(size=size, rule=rule, n_in_row=n_in_row, opponent=None)
        self._game = self._env.game
        self._workspace, self._tables = new_workspace(size, self._game.rule_code), new_tables(self._game.rule_code)
        self._salts = np.random.default_rng(0)
        self._salt, self._node_limit = 0, UNLIMITED
        self._defender = SearchEngine(weights=shipped_weights("classic"))
        self._defender.new_game(size, rule, n_in_row)
        next_state(self.start([]), np.array([0]))  # loads these kernels before any clock runs

    def start(self, position: Any) -> State:
        """The checked state of a position in any form that `solve` takes."""
        if isinstance(position, State):
            if not self._game.plays_like(position.game) or len(position) != 1:
                size, rule, n = self._game.size, self._game.rule, self._game.n_in_row
                raise InputError(f"Give the state of one {size}x{size} board of {rule} Gomoku, with {n} in a row.")
            position = {"board": position.board[0], "to_play": int(position.position.to_play[0])}
        self._env.reset(options=dict(position) if isinstance(position, Mapping) else {"moves": position})
        return self._env.get_state()

    def solve(
        self, position: Any, method: str = "vcf", time_limit: float | None = None, *, node_limit: int | None = None
    ) -> ForcedWin:
        """As `solve_gomoku`."""
        plan = COMPLETE[check_choice("method", method, METHODS)]
        state, started = self.start(position), time.perf_counter()
        self._defender.new_game(self._game.size, self._game.rule, self._game.n_in_row)
        status, moves = self._within(time_limit, node_limit, lambda: self._spell_out(state, plan))
        return ForcedWin(status, tuple(moves), int(self._workspace["nodes"]), time.perf_counter() - started)

    def winning_move(
        self, position: Any, time_limit: float | None = None, *, node_limit: int | None = None
    ) -> int | None:
        """An action with which the side to move is proved to win by threats, or None.

        It is quicker than `solve`, because it spells out no line and does not try to prove that there is no win.
        """
        state = self.start(position)
        is_won = self._within(time_limit, node_limit, lambda: self._attacker_wins(state, QUICK_ATTACK))
        return self._found_move() if is_won else None

    def is_lost(self, position: Any, time_limit: float | None = None, *, node_limit: int | None = None) -> bool:
        """Whether every move of the side to move is proved to lose to threats. False proves nothing."""
        state = self.start(position)
        return bool(self._within(time_limit, node_limit, lambda: self._attacker_wins(state, QUICK_DEFENCE, False)))

    def stop(self) -> None:
        """End a search that is running on another thread soon, as a limit would."""
        self._workspace["stop"][0] = True

    def _within(self, seconds: float | None, nodes: int | None, search: Callable[[], T]) -> T:
        """Run a new search within the caller's limits."""
        if seconds is not None:
            seconds = check_number("The time limit", seconds, 0)
        elif nodes is None:
            seconds = DEFAULT_SECONDS
        self._node_limit = UNLIMITED if nodes is None else check_int("The node limit", nodes, 1, UNLIMITED)
        # A new salt in every key hides what the tables hold, which is quicker than clearing them. It moves no slot.
        self._salt = int(self._salts.integers(2**63)) >> SLOT_BITS << SLOT_BITS
        w = self._workspace
        w["nodes"], w["stop"][0], w["counter_moves"][:] = 0, False, NO_CELL
        if seconds is None and self._node_limit <= _BRIEF_NODES:
            return search()
        return run_stoppably(search, w["stop"], seconds)

    def _attacker_wins(self, state: State, plan: Plan, attacking: bool = True) -> bool | None:
        w = self._workspace
        load(w, state.position.board[0].copy(), int(state.position.to_play[0]))
        classic.start(self._tables["evaluator"], w)
        w["hash"] ^= self._salt
        return attacker_wins(w, self._tables, plan, self._node_limit, attacking=attacking)

    def _found_move(self) -> int:
        return action_of(self._workspace["pv"][0, 0], self._game.size)

    def _spell_out(self, state: State, plan: Plan) -> tuple[Any, list[int]]:
        """The status, and the win up to the five."""
        moves: list[int] = []
        while not state.terminated[0]:
            if len(moves) % 2:
                moves.append(self._defence(state))
            elif wins := self._attacker_wins(state, plan):
                moves.append(self._found_move())
            else:
                assert wins is None or not moves, "a proved win holds against every defence"
                return "unknown" if wins is None else "unsolvable", []
            state = next_state(state, np.array(moves[-1:])).state
        return "solved" if moves else "unsolvable", moves

    def _defence(self, state: State) -> int:
        """Every move loses, so take the one that the engine would try."""
        colour = int(state.position.to_play[0])
        return self._defender.think(state.board[0], colour, legal_mask(state)[0], _DEFENCE).line[0]
