"""The puzzle solvers, and their use as agents."""

import functools
import time
from abc import abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np

from griddojo import GriddojoError, InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_choice, check_int, check_number
from griddojo.puzzle import Puzzle, is_solvable
from griddojo.puzzle.notation import check_board, why_unsolvable
from griddojo.puzzle.rules import UP
from griddojo_agents.agent.base import Advice, Adviser
from griddojo_agents.baselines.puzzle.astar import OUT_OF_MEMORY, allocate, astar
from griddojo_agents.baselines.puzzle.beam import allocate_beam, beam_search
from griddojo_agents.baselines.puzzle.construction import place_line
from griddojo_agents.baselines.puzzle.heuristic import make_heuristic
from griddojo_agents.baselines.puzzle.idastar import MAX_LENGTH, idastar
from griddojo_agents.baselines.puzzle.large_search import idastar_large, new_stack
from griddojo_agents.baselines.puzzle.large_tables import load_large_tables
from griddojo_agents.runtime.stopping import run_stoppably

DEFAULT_MEMORY_MB = 256
DEFAULT_NODE_LIMIT = 500_000_000
_UNLIMITED = 2**62
_SEARCHED_SIDE, _BRIEF_NODES = 5, 3_000_000
_MAX_PLANNED_BOARDS = 500_000


class SearchLimitError(GriddojoError):
    """A solver was asked for a move, and reached its limit first."""


class Solution(NamedTuple):
    """A solver's answer.

    `status` is `"solved"`, `"unsolvable"`, or `"unknown"` if a limit came first. `moves` are the env's actions, and
    `optimal` says that no shorter solution exists. Without a solution, `reason` says why, and what to try.
    """

    status: Literal["solved", "unsolvable", "unknown"]
    moves: tuple[int, ...] = ()
    optimal: bool = False
    nodes: int = 0
    seconds: float = 0
    reason: str = ""


class Solver(Adviser):
    """The base of the puzzle solvers. As an agent, one solves each board once, and then follows that solution."""

    game: Puzzle

    def __init__(self, game: Puzzle, seed: int | None) -> None:
        super().__init__(game, seed)
        self._stop = np.zeros(1, np.uint8)
        self._plans: dict[bytes, tuple[int, int]] = {}  # a board's move, and the moves left
        self._is_warm = False

    def solve(self, board: Any, time_limit: float | None = None) -> Solution:
        """Solve one board, given as rows. `time_limit` and the result's `seconds` leave out the loading of tables."""
        board = check_board(board)
        if board.shape != self.game.shape:
            raise InputError(f"This solver is for {self.game.shape} boards, not {board.shape}.")
        if not is_solvable(board):
            return Solution("unsolvable", reason=why_unsolvable(board))
        if not self._is_warm:
            self._stop[0] = False
            self._warm_up(_goal(self.game.shape))
            self._is_warm = True
        started, flat = time.perf_counter(), board.astype(np.uint8).ravel()
        solution = run_stoppably(lambda: self._search(flat, time_limit is not None), self._stop, time_limit)
        return solution._replace(seconds=time.perf_counter() - started)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_is_warm": False}

    @abstractmethod
    def _search(self, board: Array, is_timed: bool) -> Solution:
        """Solve a flat, solvable uint8 board, unless `_stop` is set first."""

    def _warm_up(self, goal: Array) -> None:
        """Have all tables and kernels loaded."""
        self._search(goal, False)

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        if len(self._plans) > _MAX_PLANNED_BOARDS:
            self._plans.clear()
        boards, _, distances, _ = self.game.decode(observations)[0]
        for board in boards:
            if board.tobytes() not in self._plans:
                self._plan(board)
        moves, left = np.array([self._plans[board.tobytes()] for board in boards], np.int64).reshape(-1, 2).T
        return Advice(moves.copy(), np.eye(4)[moves], distances * float(self.game.reward == "shaped") - left)

    def _plan(self, board: Array) -> None:
        solution = self.solve(board.reshape(self.game.shape))
        if solution.status != "solved":
            raise (SearchLimitError if solution.status == "unknown" else InputError)(solution.reason)
        tiles, steps = bytearray(board.tobytes()), (-self.game.cols, self.game.cols, -1, 1)
        blank = tiles.index(0)
        for made, move in enumerate(solution.moves or (UP,)):  # a solved board gets any legal move
            self._plans[bytes(tiles)] = move, len(solution.moves) - made
            tiles[blank], tiles[blank + steps[move]] = tiles[blank + steps[move]], 0
            blank += steps[move]


class TableSolver(Solver):
    """A solver that uses the default pattern databases."""

    def __init__(self, game: Puzzle, seed: int | None) -> None:
        super().__init__(game, seed)
        self._always_finishes = game.shape == (4, 4) or game.cells <= 12

    def _idastar(self, board: Array, shape: tuple[int, int], node_limit: int) -> Solution:
        moves = np.empty(MAX_LENGTH, np.uint8)
        found = idastar(make_heuristic(*shape), board.copy(), node_limit, self._stop, moves, MAX_LENGTH)
        return _solution(moves, *found)

    def _gave_up(self, nodes: int, cause: str, option: str) -> Solution:
        cause, option = ("The time limit ran out", "the time limit") if self._stop[0] else (cause, option)
        remedy = f"Raise {option}, or accept a longer solution from the agent 'quick'."
        return Solution(
            "unknown", nodes=nodes, reason=f"{cause} on this {self.game.rows}x{self.game.cols} board. {remedy}"
        )


def _solution(moves: Array, length: int, nodes: int, optimal: bool = True) -> Solution:
    return (
        Solution("unknown", nodes=nodes)
        if length < 0
        else Solution("solved", tuple(moves[:length].tolist()), optimal, nodes)
    )


class IdaStar(TableSolver):
    """`idastar`: a shortest solution, in constant memory. `tables="7-8"` uses the large databases of the 15-puzzle.

    It gives up after `nodes` nodes. By default that is 500 million beyond 4x4, unless it has a time limit instead.
    """

    def __init__(self, game: Puzzle, seed: int | None, *, nodes: int | None = None, tables: str = "default") -> None:
        super().__init__(game, seed)
        self._node_limit = None if nodes is None else check_int("nodes", nodes, 1, _UNLIMITED)
        self._is_large = check_choice("tables", tables, ("default", "6-6-3", "7-8")) == "7-8"
        if tables != "default" and game.shape != (4, 4):
            raise InputError(f"tables={tables} is for 4x4 boards. Leave it out for {game.rows}x{game.cols}.")

    def _search(self, board: Array, is_timed: bool) -> Solution:
        limit = self._node_limit or (_UNLIMITED if self._always_finishes or is_timed else DEFAULT_NODE_LIMIT)
        if self._is_large:
            moves = np.empty(MAX_LENGTH, np.uint8)
            found = idastar_large(load_large_tables(), board, limit, self._stop, new_stack(), moves)
            solution = _solution(moves, *found)
        else:
            solution = self._idastar(board, self.game.shape, limit)
        if solution.status == "solved":
            return solution
        return self._gave_up(solution.nodes, f"IDA* reached its limit of {limit:,} nodes", "idastar:nodes=N")


class AStar(TableSolver):
    """`astar`: weighted A*. Its solution is at most `weight` times the shortest.

    It keeps within `memory` megabytes. When that is full, boards up to 4x4 fall over to IDA*, and larger ones give up.
    """

    def __init__(self, game: Puzzle, seed: int | None, *, weight: float = 1, memory: int = DEFAULT_MEMORY_MB) -> None:
        super().__init__(game, seed)
        self._weight = check_number("weight", weight, 1, 20)
        self._megabytes = check_int("memory", memory, 1, 65536)

    def _warm_up(self, goal: Array) -> None:
        super()._warm_up(goal)
        self._idastar(goal, self.game.shape, 0)

    def _search(self, board: Array, is_timed: bool) -> Solution:
        h, moves, nodes = make_heuristic(*self.game.shape), np.empty(MAX_LENGTH, np.uint8), 0
        # Most boards need little, and touching a large table would take longer than solving them.
        for memory in sorted({2**16, 2**20, min(32, self._megabytes) * 2**20, self._megabytes * 2**20}):
            length, made = astar(h, board, self._weight, allocate(len(board), memory), self._stop, moves)
            nodes += made
            if length != OUT_OF_MEMORY:
                break
        solution = _solution(moves, length, nodes, self._weight == 1)
        if length == OUT_OF_MEMORY and self._always_finishes:
            solution = self._idastar(board, self.game.shape, _UNLIMITED)
            solution = solution._replace(nodes=nodes + solution.nodes)
        if solution.status == "solved":
            return solution
        return self._gave_up(solution.nodes, f"A* filled its {self._megabytes} MB", "astar:memory=MB")


class Quick(TableSolver):
    """`quick`: a short solution at any size.

    Rows and columns are put in place until at most 5x5 is left. That gets a brief IDA*, and then a beam
    search `width` boards wide. Should the beam lose its way, one more line is put in place.
    """

    def __init__(self, game: Puzzle, seed: int | None, *, width: int = 12_000) -> None:
        super().__init__(game, seed)
        self._width = check_int("width", width, 1, 1_000_000)

    def _warm_up(self, goal: Array) -> None:
        super()._warm_up(goal)
        place_line(np.array([[1, 2], [3, 4], [5, 0]], np.uint8))
        shape = (min(self.game.rows, _SEARCHED_SIDE), min(self.game.cols, _SEARCHED_SIDE))
        self._beam(_goal(shape), shape)

    def _search(self, board: Array, is_timed: bool) -> Solution:
        rest, built, nodes = board.reshape(self.game.shape), tuple[int, ...](), 0
        while not self._stop[0]:
            if max(rest.shape) <= _SEARCHED_SIDE:
                for search in (functools.partial(self._idastar, node_limit=_BRIEF_NODES), self._beam):
                    found = search(rest.ravel(), rest.shape)
                    nodes += found.nodes
                    if found.status == "solved":
                        return Solution("solved", built + found.moves, found.optimal and not built, nodes)
            moves, rest = place_line(rest)
            built += moves
        return Solution("unknown", nodes=nodes, reason="The time limit ran out. Raise it.")

    def _beam(self, board: Array, shape: tuple[int, int]) -> Solution:
        moves = np.empty(MAX_LENGTH, np.uint8)
        found = beam_search(make_heuristic(*shape), board, allocate_beam(len(board), self._width), self._stop, moves)
        return _solution(moves, *found, optimal=False)


def _goal(shape: tuple[int, int]) -> Array:
    return np.roll(np.arange(shape[0] * shape[1], dtype=np.uint8), -1)
