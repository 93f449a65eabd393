"""Why two equal tiles do not link."""

import heapq
from typing import Literal, NamedTuple

import numpy as np

from griddojo.core.arrays import Array

MAX_TURNS = 2

Cell = tuple[int, int]

_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))


class Detour(NamedTuple):
    """`reason` is "turns" if the best path has too many, "edge" if only the edge is in the way, or else "walled"."""

    reason: Literal["turns", "edge", "walled"]
    cells: tuple[int, int]
    path: list[Cell]  # the corners of the path with the fewest turns, for "turns"


def detour_between(board: Array, first: int, second: int, border: bool) -> Detour:
    """For two tiles that do not link."""
    if not border and 0 < len(_fewest_turns(board, first, second, True)) <= MAX_TURNS + 2:
        return Detour("edge", (first, second), [])
    path = _fewest_turns(board, first, second, border)
    return Detour("turns" if path else "walled", (first, second), path)


def _fewest_turns(board: Array, first: int, second: int, border: bool) -> list[Cell]:
    """The corners of the path with the fewest turns, and then the shortest. Empty if there is no path."""
    is_free = np.pad(np.pad(board == 0, 1, constant_values=border), 1).tolist()
    start, goal = (divmod(cell, board.shape[1]) for cell in (first, second))
    waiting, seen = [(0, 0, start, step, [start]) for step in sorted(_STEPS)], set()
    while waiting:
        turns, length, (row, col), step, corners = heapq.heappop(waiting)
        if (cell := (row + step[0], col + step[1])) == goal:
            return [*corners, goal]
        if is_free[cell[0] + 2][cell[1] + 2] and (cell, step) not in seen:
            seen.add((cell, step))
            heapq.heappush(waiting, (turns, length + 1, cell, step, corners))
            for sign in (1, -1):
                turned = sign * step[1], sign * step[0]
                heapq.heappush(waiting, (turns + 1, length + 1, cell, turned, [*corners, cell]))
    return []
