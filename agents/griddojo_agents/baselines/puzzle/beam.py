"""Beam search: at each depth, keep the boards that the pattern databases like best. Short, but not optimal."""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int, copy_into, fill_bytes, scratch
from griddojo.core.jit import inline, kernel
from griddojo.puzzle.rules import BLANK, find_blank
from griddojo_agents.baselines.puzzle.heuristic import MAX_SLOTS, NOWHERE, Heuristic, estimate_change, look_up
from griddojo_agents.baselines.puzzle.idastar import STOPPED

_MAX_DEPTH, _SCORES = 256, 512
_ZOBRIST = np.random.PCG64(15).random_raw((32, 32)).view(np.int64)  # by tile and cell, for boards up to 5x5


class Beam(NamedTuple):
    """The search's arrays. A *step* is the index of a board in its layer, times 4, plus a move."""

    boards: Array  # uint8 (2, width, cells): this layer and the next
    keys: Array  # int64 (2, width)
    steps: Array  # uint32 (depth, width): the step that made each board
    children: Array  # int64 (4 * width, 3): the key, score and step of each candidate for the next layer
    seen: Array  # int64, a power of two long: recent keys; a collision only forgets one


def allocate_beam(cells: int, width: int) -> Beam:
    """Room for a beam of `width` boards."""
    return Beam(
        np.empty((2, width, cells), np.uint8),
        np.empty((2, width), np.int64),
        np.empty((_MAX_DEPTH, width), np.uint32),
        np.empty((4 * width, 3), np.int64),
        np.zeros(2 ** (8 * width).bit_length(), np.int64),
    )


@inline
def _expand(h: Heuristic, beam: Beam, depth: int, size: int, histogram: Array) -> int:
    """List the new children of a layer, and count their scores: the sums of both views."""
    indices, count = scratch(MAX_SLOTS, np.uint64), 0
    for parent in range(size):
        board = beam.boards[depth & 1, parent]
        blank, (plain, reflected) = find_blank(board), look_up(h, board, indices)
        for move in range(4):
            cell = h.neighbours[blank, move]
            if cell == NOWHERE or (depth and move == beam.steps[depth - 1, parent] & 3 ^ 1):
                continue
            tile = board[cell]
            key = beam.keys[depth & 1, parent] ^ _ZOBRIST[tile, cell] ^ _ZOBRIST[tile, blank]
            if beam.seen[key & len(beam.seen) - 1] != key:
                beam.seen[key & len(beam.seen) - 1] = key
                score = plain + estimate_change(h, indices, 0, tile, cell, blank)
                score += reflected + estimate_change(h, indices, 1, tile, cell, blank)
                child = beam.children[count]
                child[0], child[1], child[2] = key, score, 4 * parent + move
                histogram[score] += 1
                count += 1
    return count


@kernel
def beam_search(h: Heuristic, start: Array, beam: Beam, stop: Array, moves: Array) -> tuple[int, int]:
    """Solve a flat uint8 board. Returns the length of `moves` or STOPPED, and the nodes."""
    histogram, size, nodes = scratch(_SCORES, np.int64), 1, 0
    if look_up(h, start, scratch(MAX_SLOTS, np.uint64))[0] == 0:
        return 0, 0
    copy_into(beam.boards[0, 0], start)
    beam.keys[0, 0] = 1
    for depth in range(_MAX_DEPTH):
        fill_bytes(histogram, 0)
        count = _expand(h, beam, depth, 0 if stop[0] else size, histogram)
        nodes += count
        worst, room = 0, beam.keys.shape[1]
        while worst < _SCORES - 1 and histogram[worst] < room:
            worst, room = worst + 1, room - histogram[worst]
        size = 0
        for child in beam.children[:count]:
            key, score, step = child[0], child[1], child[2]
            if score == 0:
                for earlier in range(depth, -1, -1):
                    moves[earlier], step = step & 3, as_int(beam.steps[earlier - 1, step >> 2])
                return depth + 1, nodes
            room -= score == worst
            if score < worst or (score == worst and room >= 0):
                board = beam.boards[~depth & 1, size]
                copy_into(board, beam.boards[depth & 1, step >> 2])
                blank = find_blank(board)
                cell = h.neighbours[blank, step & 3]
                board[blank], board[cell] = board[cell], BLANK
                beam.keys[~depth & 1, size], beam.steps[depth, size] = key, step
                size += 1
    return STOPPED, nodes
