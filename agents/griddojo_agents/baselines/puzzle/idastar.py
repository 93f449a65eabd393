"""Iterative-deepening A*: optimal, in constant memory."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int, scratch
from griddojo.core.jit import inline, kernel
from griddojo.puzzle.rules import BLANK, find_blank
from griddojo_agents.baselines.puzzle.heuristic import (
    MAX_SLOTS,
    NOWHERE,
    Heuristic,
    estimate_change,
    look_up,
    moved_index,
)

MAX_LENGTH = 4096
STOPPED = -1

_NO_MOVE = 4


@inline
def _slide(h: Heuristic, board: Array, indices: Array, source: int, target: int) -> None:
    tile = board[source]
    board[target], board[source] = tile, BLANK
    for view in range(2):
        indices[h.slots[tile, view]] = moved_index(h, indices, view, tile, source, target)


@kernel
def idastar(h: Heuristic, board: Array, node_limit: int, stop: Array, moves: Array, longest: int) -> tuple[int, int]:
    """Solve a flat uint8 board, which is used up, in at most `longest` moves.

    Returns the length of `moves` or STOPPED, and the nodes.
    """
    indices = scratch(MAX_SLOTS, np.uint64)
    plains, reflections = scratch(MAX_LENGTH, np.int16), scratch(MAX_LENGTH, np.int16)
    blanks = scratch(MAX_LENGTH, np.uint8)
    plains[0], reflections[0] = look_up(h, board, indices)
    blanks[0], nodes = find_blank(board), 0
    if plains[0] == 0:
        return 0, 0
    # A tile's moves have the parity of its distance from home. So do both sums, and so does every solution.
    for bound in range(max(plains[0], reflections[0]), min(longest + 1, MAX_LENGTH - 1), 2):
        depth, move, undoing = np.uint16(0), 0, _NO_MOVE
        while True:
            blank = blanks[depth]
            if move == _NO_MOVE:
                if depth == 0:
                    break
                if nodes > node_limit or stop[0]:
                    return STOPPED, nodes
                depth = np.uint16(depth - 1)
                _slide(h, board, indices, blanks[depth], blank)
                move, undoing = moves[depth] + 1, moves[depth - 1] ^ 1 if depth else _NO_MOVE
                continue
            cell = h.neighbours[blank, move & 3]
            if cell != NOWHERE and move != undoing:
                nodes += 1
                tile, room = board[cell], bound - depth - 1
                plain = plains[depth] + estimate_change(h, indices, 0, tile, cell, blank)
                reflected = reflections[depth] + estimate_change(h, indices, 1, tile, cell, blank)
                if max(plain, reflected) <= room:
                    _slide(h, board, indices, cell, blank)
                    moves[depth] = move
                    depth, move, undoing = np.uint16(depth + 1), 0, move ^ 1
                    plains[depth], reflections[depth], blanks[depth] = plain, reflected, cell
                    if plain == 0:
                        return as_int(depth), nodes
                    continue
            move += 1
    return STOPPED, nodes
