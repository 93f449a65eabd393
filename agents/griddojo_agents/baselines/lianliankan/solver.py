"""The Lianliankan solver, and the `solver` agent."""

import time
from typing import Any, Literal, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_choice, check_flag, check_int, check_number
from griddojo.core.rng import seed_words
from griddojo.lianliankan import Lianliankan
from griddojo.lianliankan.dynamics import NOTHING
from griddojo.lianliankan.gravity import GRAVITIES, settled
from griddojo.lianliankan.links import check_board, check_pairs
from griddojo_agents.baselines.lianliankan.greedy import GreedyAgent
from griddojo_agents.baselines.lianliankan.search import CLEARED, GAVE_UP, IMPOSSIBLE, allocate, find_order
from griddojo_agents.runtime.stopping import run_stoppably

DEFAULT_NODES = 1_000_000
_FIRST_NODES, _UNLIMITED = 2_000, 2**62
_MAX_PLANNED_BOARDS = 200_000
_STATUSES: dict[int, Any] = {CLEARED: "solved", IMPOSSIBLE: "unsolvable", GAVE_UP: "unknown"}


class Clearing(NamedTuple):
    """The solver's answer.

    `status` is `"solved"`, `"unsolvable"` if it is proved that no order clears the board, or `"unknown"` if a limit
    came first. `moves` is the order, as pairs of flat cells, each on the board as it is by then.
    """

    status: Literal["solved", "unsolvable", "unknown"]
    moves: tuple[tuple[int, int], ...]
    nodes: int
    seconds: float


def solve_lianliankan(
    board: Any, *, border: bool = False, gravity: str = "none", time_limit: float | None = None, seed: int = 0
) -> Clearing:
    """Find an order of pairs that clears `board` without reshuffling.

    `board` is rows of kinds, with 0 for an empty cell. `border` and `gravity` are as in the env. The search gives up
    after `time_limit` seconds, or without one after a million nodes. `seed` decides the order in which it tries links.
    """
    board, gravity_index = check_board(board), GRAVITIES.index(check_choice("gravity", gravity, GRAVITIES))
    check_pairs(board)
    if not np.array_equal(settled(board, gravity_index), board):
        raise InputError(f"Some tiles would fall at once under gravity={gravity!r}. Give a settled board.")
    seconds = None if time_limit is None else check_number("The time limit", time_limit, 0)
    found = _search(
        board,
        check_flag("border", border),
        gravity_index,
        DEFAULT_NODES if seconds is None else _UNLIMITED,
        seconds,
        seed,
    )
    return found if found.status == "solved" else found._replace(moves=())


def _search(board: Array, border: bool, gravity: int, node_limit: int, seconds: float | None, seed: int) -> Clearing:
    """Without a clearing order, `moves` is the longest order that was seen."""
    rng, stop = seed_words([seed], "solver"), np.zeros(1, np.uint8)
    order = np.empty((np.count_nonzero(board) // 2, 2), np.int64)

    def attempt(nodes: int) -> tuple[int, int, int]:
        stack = allocate(board, min(24, (2 * nodes).bit_length()))
        stack.boards[0] = board
        return find_order(stack, border, gravity, nodes, stop, rng, order)

    attempt(0)  # loads the kernel before the clock starts
    started = time.perf_counter()
    # Most boards are done before a large table and a thread would have paid for themselves.
    outcome, nodes, length = attempt(min(_FIRST_NODES, node_limit))
    if outcome == GAVE_UP and nodes < node_limit:
        outcome, more, length = run_stoppably(lambda: attempt(node_limit - nodes), stop, seconds)
        nodes += more
    moves = tuple((first, second) for first, second in order[:length].tolist())
    return Clearing(_STATUSES[outcome], moves, nodes, time.perf_counter() - started)


class SolverAgent(GreedyAgent):
    """`solver`: it searches up to `nodes` boards for an order that clears the board, and follows it.

    If it finds none, it follows the longest order that it saw, and reshuffles when it is stuck.
    """

    game: Lianliankan

    def __init__(self, game: Lianliankan, seed: int | None, *, nodes: int = DEFAULT_NODES) -> None:
        super().__init__(game, seed)
        self._nodes = check_int("nodes", nodes, 1, _UNLIMITED)
        self._plans: dict[bytes, tuple[int, int]] = {}

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        if len(self._plans) > _MAX_PLANNED_BOARDS:
            self._plans.clear()
        actions, position = super()._choose(observations, masks, rng), self.game.decode(observations)[0]
        for i in np.flatnonzero(position.linkable):
            board, selected = position.board[i], position.selected[i]
            if board.tobytes() not in self._plans:
                self._plan(board.reshape(self.game.shape))
            first, second = self._plans.get(board.tobytes(), (NOTHING, NOTHING))
            click = {second: first, first: second, NOTHING: first}.get(selected, NOTHING)
            if click != NOTHING and masks[i, click]:
                actions[i] = click
        return actions

    def _plan(self, board: Array) -> None:
        gravity = GRAVITIES.index(self.game.gravity)
        for pair in _search(board, self.game.border, gravity, self._nodes, None, 0).moves:
            self._plans[board.tobytes()] = pair
            board = board.copy()
            board.flat[list(pair)] = 0
            board = settled(board, gravity).astype(np.int8)
