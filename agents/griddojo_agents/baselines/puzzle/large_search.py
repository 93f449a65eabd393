"""IDA* over the 7-8 databases.

Nearly all of its time is spent waiting for memory. So the top few nodes of the stack are expanded together, and
each table is read for all their children in one short loop, which lets the processor wait for those reads together.
The stack stays in depth-first order, so the solution is the one that a plain IDA* finds.

A *slot* is a group in a view, as in `heuristic`. It is one word: the cells of its tiles in the low 16 bits,
their order in the next 16, and its distance above those.
"""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import keep_scalar
from griddojo.core.intrinsics import as_grid, as_int, count_bits, fill_bytes, flatten, scratch
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.puzzle.rules import BLANK, find_blank
from griddojo_agents.baselines.puzzle.heuristic import NOWHERE
from griddojo_agents.baselines.puzzle.idastar import STOPPED
from griddojo_agents.baselines.puzzle.large_tables import GROUP_SIZES, NEIGHBOURS, LargeTables, shifted

# A node is a row of words: four slots, the board at four bits a cell, the blank's cell, the last move, the depth, and
# the moves so far at two bits each.
_BOARD, _BLANK, _MOVE, _DEPTH, _PATH = range(4, 9)
_WORDS, _NO_MOVE, _LONGEST = _PATH + 3, 4, 80
_NODES_AT_ONCE = 12
_MAX_CHILDREN = 4 * _NODES_AT_ONCE
_CHILD_WORDS = _WORDS * _MAX_CHILDREN

# A lookup is a row of words for a slot whose tile has slid: its place among the children's words, its new cells and
# order, its indices in `reorders` and `row_starts`, and its word of `bits`.
_PLACE, _OCCUPIED, _ORDER, _REORDER, _ROW, _BITS, _LOOKUP_WORDS = range(7)
_MAX_LOOKUPS = 2 * _MAX_CHILDREN
_ALL_LOOKUP_WORDS = _LOOKUP_WORDS * _MAX_LOOKUPS

# By view: where each cell is seen, and what each tile is called there.
_CELLS = np.array([np.arange(16), np.arange(16).reshape(4, 4).T.ravel()], np.uint8)
_TILES = np.array([[0, *(cells[:15] + 1)] for cells in _CELLS], np.uint8)


def _steps() -> Array:
    """By the blank's cell and the last move, each `cell << 2 | move` that does not undo it, and then NOWHERE."""
    table = np.full((16, _NO_MOVE + 1, 4), NOWHERE, np.uint8)
    for blank, last in np.ndindex(table.shape[:2]):
        steps = [
            cell << 2 | move for move, cell in enumerate(NEIGHBOURS[blank]) if cell != NOWHERE and move != last ^ 1
        ]
        table[blank, last, : len(steps)] = steps
    return table


_STEPS = _steps()


@inline
def _bit(t: LargeTables, group: int, occupied: int, order: int, blank: int) -> int:
    return t.bits[np.uint64(t.row_starts[group & 1, occupied & 0xFFFF, blank & 15] + (order >> 6))] >> (order & 63) & 1


@inline
def _moved(slot: int, occupied: int, order: int, bit: int) -> int:
    """A slot after a move to these cells and this order, whose entry is `bit`."""
    further = (slot >> 32) + 1
    return further - 2 * (bit ^ further >> 1 & 1) << 32 | order << 16 | occupied


@inline
def _slide(t: LargeTables, group: int, slot: int, source: int, target: int) -> int:
    """A slot after one of its tiles has slid."""
    occupied, before, after = shifted(slot & 0xFFFF, source, target)
    order = as_int(t.reorders[group & 1, before & 7, after & 7, slot >> 16 & 0xFFFF])
    return _moved(slot, occupied, order, _bit(t, group, occupied, order, source))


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
def _copy_node(target: Array, source: Array) -> None:
    for word in range(_WORDS):
        target[word] = source[word]


@inline
def _make_child(t: LargeTables, node: Array, move: int, cell: int, children: Array, made: int, lookups: Array) -> None:
    """Write child number `made`, but for the two slots that change, and begin their lookups."""
    child, blank, tile = children[np.uint64(made)], node[_BLANK] & 15, node[_BOARD] >> 4 * cell & 15
    _copy_node(child, node)
    child[_BOARD] = node[_BOARD] ^ tile << 4 * cell ^ tile << 4 * blank
    child[_BLANK], child[_MOVE], child[_DEPTH] = cell, move, node[_DEPTH] + 1
    child[_PATH + (node[_DEPTH] >> 5 & 3)] |= move << 2 * (node[_DEPTH] & 31)
    for view in range(2):
        group, source = as_int(_TILES[view, tile] > GROUP_SIZES[0]), as_int(_CELLS[view, cell])
        slot, lookup = node[2 * view + group], lookups[np.uint64(2 * made + view)]
        occupied, before, after = shifted(slot & 0xFFFF, source, as_int(_CELLS[view, blank]))
        order = slot >> 16 & 0xFFFF
        lookup[_PLACE], lookup[_OCCUPIED], lookup[_ORDER] = _WORDS * made + 2 * view + group, occupied, order
        # Entry 0 is always in the cache, and stands for an order that does not change.
        lookup[_REORDER] = (before != after) * (((group * 8 + before) * 8 + after) * t.reorders.shape[3] + order)
        lookup[_ROW] = (group << 16 | occupied) << 4 | source


@inline
def _look_up(t: LargeTables, lookups: Array, count: int, words: Array) -> None:
    """Finish these lookups, and bring their slots among the children's `words` up to date."""
    reorders, row_starts = flatten(t.reorders), flatten(t.row_starts)
    for n in range(count):
        keep_scalar()
        order = as_int(reorders[np.uint64(lookups[n, _REORDER])])
        lookups[n, _ORDER] ^= (order ^ lookups[n, _ORDER]) * (lookups[n, _REORDER] != 0)
        lookups[n, _ROW] = row_starts[np.uint64(lookups[n, _ROW])]
    for n in range(count):
        keep_scalar()
        lookups[n, _BITS] = t.bits[np.uint64(lookups[n, _ROW] + (lookups[n, _ORDER] >> 6))]
    for n in range(count):
        keep_scalar()
        place, order = np.uint64(lookups[n, _PLACE]), lookups[n, _ORDER]
        words[place] = _moved(words[place], lookups[n, _OCCUPIED], order, lookups[n, _BITS] >> (order & 63) & 1)


def new_stack() -> Array:
    """Room for `idastar_large`. Nodes of one depth are only made while fewer than _NODES_AT_ONCE are that deep."""
    return np.empty(((_LONGEST + 2) * (_NODES_AT_ONCE + _MAX_CHILDREN), _WORDS), np.int64)


@kernel
def idastar_large(
    t: LargeTables, board: Array, node_limit: int, stop: Array, stack: Array, moves: Array
) -> tuple[int, int]:
    """Solve a flat uint8 4x4 board. Returns the length of `moves` or STOPPED, and the nodes."""
    root, children = scratch(_WORDS, np.int64), as_grid(scratch(_CHILD_WORDS, np.int64), _MAX_CHILDREN, _WORDS)
    lookups = as_grid(scratch(_ALL_LOOKUP_WORDS, np.int64), _MAX_LOOKUPS, _LOOKUP_WORDS)
    fill_bytes(root, 0)
    root[_BLANK], root[_MOVE] = find_blank(board), _NO_MOVE
    for cell in range(16):
        root[_BOARD] |= as_int(board[cell]) << 4 * cell
    for slot in range(4):
        root[slot] = _first_slot(t, board, slot >> 1, slot & 1)
    nodes = 0
    for bound in range(max(_bounds(root)), _LONGEST + 1, 2):
        _copy_node(stack[0], root)
        waiting = 1
        while waiting and nodes <= node_limit and not stop[0]:
            first = waiting  # of the nodes to expand. A goal waits until all that come before it are done.
            while first and waiting - first < _NODES_AT_ONCE and _bounds(stack[first - 1])[0]:
                first -= 1
            if first == waiting:
                goal = stack[waiting - 1]
                for depth in range(goal[_DEPTH]):
                    moves[depth] = goal[_PATH + (depth >> 5)] >> 2 * (depth & 31) & 3
                return goal[_DEPTH], nodes
            made = 0
            for index in range(first, waiting):
                node = stack[np.uint64(index)]
                for step in _STEPS[node[_BLANK] & 15, node[_MOVE] & 7]:
                    if step == NOWHERE:
                        break
                    _make_child(t, node, step & 3, step >> 2 & 15, children, made, lookups)
                    made += 1
            _look_up(t, lookups, 2 * made, flatten(children))
            nodes, waiting = nodes + made, first
            for index in range(made):
                _copy_node(stack[np.uint64(waiting)], children[index])
                waiting += max(_bounds(children[index])) + children[index, _DEPTH] <= bound
    return STOPPED, nodes
