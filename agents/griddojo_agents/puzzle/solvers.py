"""The puzzle solvers, and their use as agents."""

import functools
import time
from abc import abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np

from griddojo import GriddojoError, InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_int, check_number
from griddojo.puzzle import Puzzle, is_solvable
from griddojo.puzzle.notation import UNSOLVABLE, check_board
from griddojo.puzzle.rules import UP
from griddojo_agents.base import BuiltInAgent
from griddojo_agents.puzzle.astar import OUT_OF_MEMORY, allocate, astar
from griddojo_agents.puzzle.databases import partition
from griddojo_agents.puzzle.heuristic import Heuristic, make_heuristic
from griddojo_agents.puzzle.idastar import MAX_LENGTH, idastar
from griddojo_agents.stopping import run_stoppably

DEFAULT_MEMORY_MB = 256
DEFAULT_NODE_LIMIT = 500_000_000
_UNLIMITED = 2**62
_MAX_PLANNED_BOARDS = 500_000


class SearchLimitError(GriddojoError):
    """A solver was asked for a move, and reached its limit first."""


class Solution(NamedTuple):
    status: Literal["solved", "unsolvable", "unknown"]
    moves: tuple[int, ...] = ()
    optimal: bool = False
    nodes: int = 0
    seconds: float = 0
    reason: str = ""  # why there is no solution, and what to try


class Solver(BuiltInAgent):
    """As an agent it solves each board once, and then follows its plan."""

    game: Puzzle

    def __init__(self, game: Puzzle, seed: int | None) -> None:
        super().__init__(game, seed)
        self._stop = np.zeros(1, np.uint8)
        self._plans: dict[bytes, int] = {}

    def solve(self, board: Any, time_limit: float | None = None) -> Solution:
        """`seconds` and `time_limit` leave out the first use's loading of tables and kernels."""
        board = check_board(board)
        if board.shape != self.game.shape:
            raise InputError(f"This solver is for {self.game.shape} boards, not {board.shape}.")
        if not is_solvable(board):
            return Solution("unsolvable", reason=UNSOLVABLE)
        self._warm_up()
        started = time.perf_counter()
        solution = run_stoppably(
            lambda: self._search(board.astype(np.uint8).ravel(), time_limit), self._stop, time_limit
        )
        return solution._replace(seconds=time.perf_counter() - started)

    @abstractmethod
    def _search(self, board: Array, time_limit: float | None) -> Solution: ...

    def _warm_up(self) -> None:
        pass

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        if len(self._plans) > _MAX_PLANNED_BOARDS:
            self._plans.clear()
        boards = self.game.decode(observations)[0].board
        for board in boards:
            if board.tobytes() not in self._plans:
                self._plan(board)
        return np.array([self._plans[board.tobytes()] for board in boards], np.int64)

    def _plan(self, board: Array) -> None:
        solution = self.solve(board.reshape(self.game.shape))
        if solution.status != "solved":
            raise (SearchLimitError if solution.status == "unknown" else InputError)(solution.reason)
        tiles, steps = bytearray(board.tobytes()), (-self.game.cols, self.game.cols, -1, 1)
        blank = tiles.index(0)
        for move in solution.moves or (UP,):  # a solved board gets any legal move
            self._plans[bytes(tiles)] = move
            tiles[blank], tiles[blank + steps[move]] = tiles[blank + steps[move]], 0
            blank += steps[move]


class IdaStar(Solver):
    """`idastar`. Beyond 4x4 it gives up after `nodes` nodes, unless it has a time limit instead."""

    def __init__(self, game: Puzzle, seed: int | None, *, nodes: int | None = None) -> None:
        super().__init__(game, seed)
        self._node_limit = None if nodes is None else check_int("nodes", nodes, 1, _UNLIMITED)
        self._always_finishes = game.shape == (4, 4) or game.cells <= 12
        self._heuristic: Heuristic | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_heuristic": None}

    def _warm_up(self) -> None:
        if self._heuristic is None:
            self._heuristic = make_heuristic(*self.game.shape, partition(*self.game.shape))
            goal = np.roll(np.arange(self.game.cells, dtype=np.uint8), -1)
            for search in {self._search, functools.partial(IdaStar._search, self)}:
                search(goal, None)

    def _search(self, board: Array, time_limit: float | None) -> Solution:
        unlimited = self._always_finishes or time_limit is not None
        limit = self._node_limit or (_UNLIMITED if unlimited else DEFAULT_NODE_LIMIT)
        moves = np.empty(MAX_LENGTH, np.uint8)
        length, nodes = idastar(self._heuristic, board, limit, self._stop, moves)
        if length >= 0:
            return Solution("solved", tuple(moves[:length].tolist()), True, nodes)
        return self._gave_up(nodes, f"IDA* reached its limit of {limit:,} nodes", "idastar:nodes=N")

    def _gave_up(self, nodes: int, cause: str, option: str) -> Solution:
        cause, option = ("The time limit ran out", "the time limit") if self._stop[0] else (cause, option)
        remedy = f"Raise {option}, or accept a longer solution with astar:weight=3."
        return Solution(
            "unknown",
            nodes=nodes,
            reason=f"{cause} on this {self.game.rows}x{self.game.cols} board. {remedy}",
        )


class AStar(IdaStar):
    """`astar`. Its solution is at most `weight` times the shortest. It keeps within `memory` megabytes.

    When that is full, boards up to 4x4 fall over to IDA*, and larger ones give up.
    """

    def __init__(self, game: Puzzle, seed: int | None, *, weight: float = 1, memory: int = DEFAULT_MEMORY_MB) -> None:
        super().__init__(game, seed)
        self._weight = check_number("weight", weight, 1, 20)
        self._megabytes = check_int("memory", memory, 1, 65536)

    def _search(self, board: Array, time_limit: float | None) -> Solution:
        moves, nodes = np.empty(MAX_LENGTH, np.uint8), 0
        # Most boards need little, and touching a large table would take longer than solving them.
        for memory in sorted({2**16, 2**20, min(32, self._megabytes) * 2**20, self._megabytes * 2**20}):
            length, made = astar(self._heuristic, board, self._weight, allocate(len(board), memory), self._stop, moves)
            nodes += made
            if length != OUT_OF_MEMORY:
                break
        if length >= 0:
            return Solution("solved", tuple(moves[:length].tolist()), self._weight == 1, nodes)
        if length == OUT_OF_MEMORY and self._always_finishes:
            solution = super()._search(board, time_limit)
            return solution._replace(nodes=nodes + solution.nodes)
        return self._gave_up(nodes, f"A* filled its {self._megabytes} MB", "astar:memory=MB")
