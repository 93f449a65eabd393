"""IDA* over the 7-8 databases.

Nearly all of its time is spent waiting for memory. So all children of a board are looked up before any is
judged, which lets the processor wait for them together.

A *slot* is a group in a view, as in `heuristic`. It is one word: the cells of its tiles in the low 16 bits,
their order in the next 16, and its distance above those.
"""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_grid, as_int, copy_into, count_bits, scratch
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.puzzle.rules import BLANK, find_blank
from griddojo_agents.baselines.puzzle.heuristic import NOWHERE
from griddojo_agents.baselines.puzzle.idastar import STOPPED
from griddojo_agents.baselines.puzzle.large_tables import GROUP_SIZES, NEIGHBOURS, LargeTables, shifted

# A node is a row of words: four slots, the board at four bits a cell, and the blank's cell, move and depth.
_BOARD, _BLANK, _MOVE, _DEPTH = range(4, 8)
_WORDS, _NO_MOVE, _LONGEST = 8, 4, 80
_MAX_NODES = 3 * _LONGEST + 8
_STACK_WORDS = _WORDS * _MAX_NODES

# By view: where each cell is seen, and what each tile is called there.
_CELLS = np.array([np.arange(16), np.arange(16).reshape(4, 4).T.ravel()], np.uint8)
_TILES = np.array([[0, *(cells[:15] + 1)] for cells in _CELLS], np.uint8)


@inline
def _bit(t: LargeTables, group: int, occupied: int, order: int, blank: int) -> int:
    return t.bits[np.uint64(t.row_starts[group & 1, occupied & 0xFFFF, blank & 15] + (order >> 6))] >> (order & 63) & 1


@inline
def _slide(t: LargeTables, group: int, slot: int, source: int, target: int) -> int:
    """A slot after one of its tiles has slid."""
    occupied, before, after = shifted(slot & 0xFFFF, source, target)
    order = as_int(t.reorders[group & 1, before & 7, after & 7, slot >> 16 & 0xFFFF])
    further = (slot >> 32) + 1
    distance = further - 2 * (_bit(t, group, occupied, order, source) ^ further >> 1 & 1)
    return distance << 32 | order << 16 | occupied


@subroutine
def _first_slot(t: LargeTables, board: Array, view: int, group: int) -> int:
    """A slot from scratch. Its distance is counted by walking downhill to the goal."""
    occupied, order, later_tiles, blank = 0, 0, 0, as_int(_CELLS[view, find_blank(board)])
    weight = 1
    for cell in range(15, -1, -1):
        tile = _TILES[view, board[_CELLS[view, cell]]]
        if tile != BLANK and (tile > GROUP_SIZES[0]) == group:
            order += weight * count_bits(later_tiles & (1 << tile) - 1)
            occupied, later_tiles = occupied | 1 << cell, later_tiles | 1 << tile
            weight *= count_bits(occupied)
    # Bit 0 is the parity of the tiles' distances from home. With the stored bit, that is all a walk needs.
    parity = count_bits(occupied & 0xA5A5) + count_bits(t.goals[group] & 0xA5A5) & 1
    start = (128 + 2 * _bit(t, group, occupied, order, blank) + parity) << 32 | order << 16 | occupied
    slot, goal_row = start, t.row_starts[group, t.goals[group], 15]
    while t.row_starts[group, slot & 0xFFFF, blank] != goal_row or slot >> 16 & 0xFFFF:
        here, row = slot, t.row_starts[group, slot & 0xFFFF, blank]
        for target in range(16):
            for source in NEIGHBOURS[target]:
                is_reachable = not here >> target & 1 and t.row_starts[group, here & 0xFFFF, target] == row
                if is_reachable and source != NOWHERE and here >> source & 1:
                    after = _slide(t, group, here, as_int(source), target)
                    if after >> 32 < here >> 32:
                        slot, blank = after, as_int(source)
    return start - (slot >> 32 << 32)


@inline
def _bounds(node: Array) -> tuple[int, int]:
    return (node[0] >> 32) + (node[1] >> 32), (node[2] >> 32) + (node[3] >> 32)


@inline
def _make_child(t: LargeTables, node: Array, move: int, cell: int, child: Array) -> None:
    blank, tile = node[_BLANK] & 15, node[_BOARD] >> 4 * cell & 15
    for view in range(2):
        group, own = as_int(_TILES[view, tile] > GROUP_SIZES[0]), 2 * view
        child[own + 1 - group] = node[own + 1 - group]
        child[own + group] = _slide(
            t, group, node[own + group], as_int(_CELLS[view, cell]), as_int(_CELLS[view, blank])
        )
    child[_BOARD] = node[_BOARD] ^ tile << 4 * cell ^ tile << 4 * blank
    child[_BLANK], child[_MOVE], child[_DEPTH] = cell, move, node[_DEPTH] + 1


@kernel
def idastar_large(t: LargeTables, board: Array, node_limit: int, stop: Array, moves: Array) -> tuple[int, int]:
    """Solve a flat uint8 4x4 board. Returns the length of `moves` or STOPPED, and the nodes."""
    root, node = scratch(_WORDS, np.int64)[:_WORDS], scratch(_WORDS, np.int64)[:_WORDS]
    stack = as_grid(scratch(_STACK_WORDS, np.int64), _MAX_NODES, _WORDS)
    root[_BOARD], root[_BLANK], root[_MOVE], root[_DEPTH] = 0, find_blank(board), _NO_MOVE, 0
    for cell in range(16):
        root[_BOARD] |= as_int(board[cell]) << 4 * cell
    for slot in range(4):
        root[slot] = _first_slot(t, board, slot >> 1, slot & 1)
    nodes = 0
    for bound in range(max(_bounds(root)), _LONGEST + 1, 2):
        copy_into(stack[0], root)
        waiting = 1
        while waiting and nodes <= node_limit and not stop[0]:
            waiting -= 1
            copy_into(node, stack[waiting])
            moves[node[_DEPTH] - 1] = node[_MOVE]
            if _bounds(node)[0] == 0:
                return node[_DEPTH], nodes
            made = waiting
            for move in range(4):
                cell = as_int(NEIGHBOURS[node[_BLANK] & 15, move])
                if cell != NOWHERE and move != node[_MOVE] ^ 1:
                    _make_child(t, node, move, cell, stack[made])
                    made += 1
            nodes += made - waiting
            for child in range(waiting, made):
                for word in range(_WORDS):
                    stack[waiting, word] = stack[child, word]
                waiting += max(_bounds(stack[child])) + node[_DEPTH] < bound
    return STOPPED, nodes
