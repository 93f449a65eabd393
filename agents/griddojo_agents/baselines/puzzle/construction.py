"""Solves a puzzle as a person would, a row or a column at a time. It always works, and is far from shortest."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int
from griddojo.core.jit import kernel
from griddojo.puzzle.rules import BLANK
from griddojo_agents.baselines.puzzle.heuristic import NOWHERE, neighbour_table

_UNSEEN, _START = 255, 4


def place_line(board: Array) -> tuple[tuple[int, ...], Array]:
    """Finish the top row or the left column, whichever is shorter. The longer side must be at least 3.

    Returns the moves, and the rest of the board renumbered as a puzzle of its own.
    """
    rows, cols = board.shape
    homes = np.arange(board.size).reshape(rows, cols)
    line, others = (homes[0], homes[1:]) if rows >= cols else (homes[:, 0], homes[:, 1:])
    tiles, neighbours, moves = board.ravel().tolist(), neighbour_table(rows, cols), []
    # The last tile cannot get into its corner without the one before it stepping aside.
    for targets in [*([cell] for cell in line[:-2].tolist()), line[-2:].tolist()]:
        blank = tiles.index(BLANK)
        for move in _route(neighbours, blank, [tiles.index(cell + 1) for cell in targets], targets):
            cell = int(neighbours[blank, move])
            tiles[blank], tiles[cell], blank = tiles[cell], BLANK, cell
            moves.append(move)
        neighbours[np.isin(neighbours, targets)] = NOWHERE
    numbers = np.zeros(board.size + 1, np.uint8)
    numbers[others.ravel() + 1] = np.arange(1, others.size + 1)
    return tuple(moves), numbers[np.array(tiles)[others]]


def _route(neighbours: Array, blank: int, sources: list[int], targets: list[int]) -> list[int]:
    """The fewest moves that take one or two tiles to their targets."""
    states = len(neighbours) ** 2 * (len(neighbours) if len(sources) == 2 else 1)
    pair_from, pair_to = ((cells[0], cells[1] if len(cells) == 2 else -1) for cells in (sources, targets))
    queue = np.empty(states, np.int32)
    length = _shortest_route(neighbours, blank, pair_from, pair_to, np.full(states, _UNSEEN, np.uint8), queue)
    return queue[:length][::-1].tolist()


@kernel
def _shortest_route(
    neighbours: Array, blank: int, sources: tuple[int, int], targets: tuple[int, int], arrivals: Array, queue: Array
) -> int:
    """Breadth-first over the cells of the blank and two tiles; a second of -1 is no tile.

    Leaves the moves in `queue`, last first, and returns how many they are.
    """
    cells, has_second = len(neighbours), sources[1] >= 0

    def slid(state: int, move: int) -> int:
        rest, blank = divmod(state, cells)
        second, first = divmod(rest, cells)
        cell = as_int(neighbours[blank, move])
        if cell == NOWHERE:
            return state
        first, second = blank if first == cell else first, blank if has_second and second == cell else second
        return (second * cells + first) * cells + cell

    state = queue[0] = (max(sources[1], 0) * cells + sources[0]) * cells + blank
    arrivals[state], head, tail = _START, 0, 1
    while state // cells != max(targets[1], 0) * cells + targets[0]:
        for move in range(4):
            after = slid(state, move)
            if arrivals[after] == _UNSEEN:
                arrivals[after], queue[tail], tail = move, after, tail + 1
        head += 1
        if head == tail:
            raise ValueError("The tiles cannot reach their targets.")
        state = as_int(queue[head])
    length = 0
    while arrivals[state] != _START:
        queue[length], length = arrivals[state], length + 1
        state = slid(state, arrivals[state] ^ 1)
    return length
