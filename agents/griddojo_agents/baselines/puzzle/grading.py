"""Grades the puzzle's moves.

Each move changes the parity of a board's distance from the goal. So it brings the goal one move nearer and loses
nothing, or takes it one further away and loses 2.
"""

import math
from abc import abstractmethod
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import Message
from griddojo.core.intrinsics import scratch
from griddojo.core.jit import kernel
from griddojo.core.planning import next_state
from griddojo.core.state import State
from griddojo.puzzle import Puzzle
from griddojo.puzzle.notation import why_unsolvable
from griddojo.puzzle.rules import BLANK, solvable
from griddojo_agents.agent.grader import BEST, BLUNDER, Grader, Grades, Judgement, Move, Wanted
from griddojo_agents.baselines.puzzle.distances import MAX_CELLS, UNREACHED, distances_around
from griddojo_agents.baselines.puzzle.heuristic import MAX_SLOTS, NOWHERE, Heuristic, look_up, make_heuristic
from griddojo_agents.baselines.puzzle.idastar import MAX_LENGTH, STOPPED, idastar

_NODES_UP_TO_4X4, _NODES_BEYOND_4X4 = 100_000_000, 3_000_000
_MAX_KNOWN_BOARDS = 500_000
_LOOKAHEAD = 10  # moves
_DIRECTIONS = ("up", "down", "left", "right")


def make_grader(game: Puzzle, nodes: int | None, analyst: Any) -> Grader:
    """The grader that suits the board's size."""
    return (TableGrader if game.cells <= MAX_CELLS else SearchGrader)(game, nodes, analyst)


class _PuzzleGrader(Grader):
    game: Puzzle
    max_loss = 2
    value_name = "Moves from the goal"

    def default_nodes(self) -> int:
        return _NODES_UP_TO_4X4 if self.game.shape == (4, 4) or self.game.cells <= 12 else _NODES_BEYOND_4X4

    def describe(self, move: Move) -> str:
        return f"blank {_DIRECTIONS[move[0]]}"

    def judge(self, state: State, row: int, action: int, wanted: Wanted) -> Judgement:
        found = self._weigh(state, row, action, wanted)
        return found._replace(reason=_reason(state[row], action, found)) if wanted == Wanted.BEST_MOVES else found

    @abstractmethod
    def _weigh(self, state: State, row: int, action: int, wanted: Wanted) -> Judgement:
        """The judgement, without its reason."""

    def _judgement(self, distance: float, action: int, best: list[int], exact: bool) -> Judgement:
        loss, verdict = (0.0, BEST) if action in best else (2.0, BLUNDER)
        return Judgement(loss, exact, verdict, distance, distance - 1 + loss, tuple((move,) for move in sorted(best)))


class TableGrader(_PuzzleGrader):
    """For boards of up to nine cells, whose distances are all in one table."""

    def forget(self) -> None:
        """The table is complete, so there is nothing to forget."""

    def _weigh(self, state: State, row: int, action: int, wanted: Wanted) -> Judgement:
        distance, after = self._look_up(state.position.board[row : row + 1])
        return self._judgement(float(distance[0]), action, np.flatnonzero(after[0] < distance).tolist(), True)

    def grade(self, state: State, actions: Array, rows: Array, wanted: Wanted, out: Grades) -> None:
        distance, after = self._look_up(state.position.board[rows])
        played = after[np.arange(len(rows)), actions[rows]]
        out.before[rows], out.after[rows], out.loss[rows] = distance, played, played + 1 - distance
        out.verdict[rows] = np.where(played < distance, BEST, BLUNDER)
        out.best[rows] = bool(wanted) & (after < distance[:, None])

    def _look_up(self, boards: Array) -> tuple[Array, Array]:
        distance, after = distances_around(boards, *self.game.shape)
        if (distance == UNREACHED).any():
            raise InputError(why_unsolvable(boards[distance.argmax()].reshape(self.game.shape)))
        return distance, after


class SearchGrader(_PuzzleGrader):
    """For larger boards, by IDA*.

    It remembers every distance that it has proved. Beside a board at distance `d`, a search need only ask whether
    `d - 1` moves are enough: if not, the distance is `d + 1`.
    """

    def __init__(self, game: Puzzle, nodes: int | None, analyst: Any) -> None:
        super().__init__(game, nodes, analyst)
        self._heuristic = make_heuristic(*game.shape)
        self._neighbours = self._heuristic.neighbours.tolist()
        self._solution = np.empty(MAX_LENGTH, np.uint8)
        self.forget()

    def forget(self) -> None:
        self._distances = {bytes([*range(1, self.game.cells), BLANK]): 0}
        self._too_hard: dict[bytes, int] = {}  # with the lower bound of the board at which a search gave up

    def _weigh(self, state: State, row: int, action: int, wanted: Wanted) -> Judgement:
        tiles = state.position.board[row].copy()
        if not solvable(tiles, *self.game.shape):
            raise InputError(why_unsolvable(tiles.reshape(self.game.shape)))
        if len(self._distances) + len(self._too_hard) > _MAX_KNOWN_BOARDS:
            self.forget()
        board = tiles.tobytes()
        children = self._children(board)
        distance = self._distance(board, children)
        if distance is None or self._distance_beside(children[action], distance) is None:
            return self._estimate(state[row], action, children)
        if wanted:
            for child in children.values():
                self._distance_beside(child, distance)
        best = [move for move, child in children.items() if self._distances.get(child) == distance - 1]
        return self._judgement(float(distance), action, best, True)

    def _children(self, board: bytes) -> dict[int, bytes]:
        blank, children = board.index(BLANK), {}
        for move, cell in enumerate(self._neighbours[blank]):
            if cell != NOWHERE:
                child = bytearray(board)
                child[blank], child[cell] = child[cell], BLANK
                children[move] = bytes(child)
        return children

    def _distance(self, board: bytes, children: dict[int, bytes]) -> int | None:
        """A board is not searched if one beside it was too hard, unless it looks nearer to the goal than that did."""
        if board in self._distances:
            return self._distances[board]
        bound = int(self._bounds(np.frombuffer(board, np.uint8)[None]).max())
        failed = min(self._too_hard.get(each, MAX_LENGTH) for each in (board, *children.values()))
        if bound < failed:
            known = [self._distances[child] for child in children.values() if child in self._distances]
            if known:
                self._distance_beside(board, min(known))
            else:
                self._search(board, MAX_LENGTH)
        if board not in self._distances:
            self._too_hard[board] = min(bound, failed)
        return self._distances.get(board)

    def _distance_beside(self, board: bytes, known: int) -> int | None:
        """The distance of a board that is one move from another, whose distance is `known`."""
        if board not in self._distances and self._search(board, known - 1):
            self._distances.setdefault(board, known + 1)
        return self._distances.get(board)

    def _search(self, board: bytes, longest: int) -> bool:
        """Note the distances along a shortest solution of at most `longest` moves. False if the search gave up."""
        tiles = np.frombuffer(board, np.uint8).copy()
        length, nodes = idastar(self._heuristic, tiles, self.nodes, self.stop_flag, self._solution, longest)
        self.check_stop()
        for made in range(length):
            self._distances[board] = length - made
            board = self._children(board)[int(self._solution[made])]
        return length != STOPPED or nodes <= self.nodes

    def _estimate(self, state: State, action: int, children: dict[int, bytes]) -> Judgement:
        """The best move is the analyst's, or else any after which the lower bound can fall furthest."""
        board = state.position.board.astype(np.uint8)
        chosen = None if self.analyst is None else self.analysts_action(state)
        if chosen is None:
            outlooks = {move: self._outlook(child, move) for move, child in children.items()}
            best = [move for move, outlook in outlooks.items() if outlook == min(outlooks.values())]
        else:
            best = [chosen]
        found = self._judgement(math.nan, action, best, False)
        after = np.frombuffer(children[action], np.uint8)[None]
        return found._replace(before=float(self._bounds(board).max()), after=float(self._bounds(after).max()))

    def _outlook(self, board: bytes, last: int) -> int:
        """The lowest sum of both views' bounds among the boards `_LOOKAHEAD` moves on, none undoing the one before."""
        boards, lasts = np.frombuffer(board, np.uint8)[None], np.array([last])
        for depth in range(_LOOKAHEAD):
            if (boards[:, :-1] == np.arange(1, self.game.cells)).all(axis=1).any():
                return depth - _LOOKAHEAD
            blanks = boards.argmin(axis=1)
            cells = self._heuristic.neighbours[blanks]
            parents, lasts = np.nonzero((cells != NOWHERE) & (np.arange(4) != lasts[:, None] ^ 1))
            boards, rows, sources = boards[parents], np.arange(len(parents)), cells[parents, lasts]
            boards[rows, blanks[parents]] = boards[rows, sources]
            boards[rows, sources] = BLANK
        return int(self._bounds(boards).sum(axis=1).min())

    def _bounds(self, boards: Array) -> Array:
        """Each view's lower bound, `(boards, 2)`."""
        bounds = np.empty((len(boards), 2), np.int64)
        _look_up_all(self._heuristic, boards.copy(), bounds)
        return bounds


def _reason(state: State, action: int, found: Judgement) -> Message:
    """Players think of the tile that slides, and not of the blank."""

    def tile_of(move: int) -> int:
        return int(next_state(state, [move]).state.position.board[0, state.position.blank[0]])

    tile, better = tile_of(action), tile_of(found.best_moves[0][0])
    if not found.exact:
        if found.loss:
            return Message("Sliding {tile} seems a detour, and {better} looks better.", tile=tile, better=better)
        return Message("Sliding {tile} looks best, but the goal is too far to be sure.", tile=tile)
    if not found.loss:
        if found.after:
            return Message("Sliding {tile} keeps to a shortest way to the goal.", tile=tile)
        return Message("Sliding {tile} solves the puzzle.", tile=tile)
    if state.position.board[0, tile - 1] == tile:
        cost = Message("Sliding {tile} takes it out of its place, and costs two moves.", tile=tile)
    else:
        cost = Message("Sliding {tile} is a detour that costs two moves.", tile=tile)
    return Message("{first} {second}", first=cost, second=Message("A shortest way slides {tile}.", tile=better))


@kernel
def _look_up_all(h: Heuristic, boards: Array, bounds: Array) -> None:
    indices = scratch(MAX_SLOTS, np.uint64)
    for i in range(len(boards)):
        bounds[i, 0], bounds[i, 1] = look_up(h, boards[i], indices)
