"""A*: best first, with every board seen kept in a fixed amount of memory.

The bound never overestimates, but it can drop by more than one in a move. So a board may be reached again by
a shorter path after it was expanded, and is then opened again.
"""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int, copy_into, scratch
from griddojo.core.jit import inline, kernel
from griddojo.puzzle.rules import BLANK, MAX_SIDE, find_blank
from griddojo_agents.baselines.puzzle.heuristic import MAX_SLOTS, NOWHERE, Heuristic, estimate_change, look_up
from griddojo_agents.baselines.puzzle.idastar import MAX_LENGTH, STOPPED

OUT_OF_MEMORY = -2

_MAX_CELLS = MAX_SIDE**2
_NODE_BITS, _COST_BITS = 31, 12
_WEIGHT_UNIT = 16  # priorities count sixteenths, with the weight rounded down


class Nodes(NamedTuple):
    """The search's arrays, with a row for each node. Node 0 stands for none."""

    boards: Array  # uint8 (capacity, cells)
    costs: Array  # uint16: the length of the best known path to each
    parents: Array  # uint32
    moves: Array  # uint8: the move from the parent
    buckets: Array  # uint32: an open-addressed hash table of nodes, a power of two long
    heap: Array  # int64: the open list; each entry packs the priority, the cost reversed, and the node


def allocate(cells: int, memory: int) -> Nodes:
    """Room for as many nodes as fit in `memory` bytes."""
    node_bytes = cells + 2 + 4 + 1 + 8
    buckets = 2 ** (2 * memory // (node_bytes + 8)).bit_length() // 2
    capacity = min((memory - 4 * buckets) // node_bytes, 3 * buckets // 4, 2**_NODE_BITS - 1)
    return Nodes(
        np.empty((capacity, cells), np.uint8),
        np.empty(capacity, np.uint16),
        np.empty(capacity, np.uint32),
        np.empty(capacity, np.uint8),
        np.zeros(buckets, np.uint32),
        np.empty(capacity, np.int64),
    )


@inline
def _push(heap: Array, size: int, entry: int) -> None:
    while size and heap[size - 1 >> 1] > entry:
        heap[size] = heap[size - 1 >> 1]
        size = size - 1 >> 1
    heap[size] = entry


@inline
def _pop(heap: Array, size: int) -> int:
    """Remove the least entry of a heap whose last entry is at `size`."""
    least, entry, hole = heap[0], heap[size], 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += child + 1 < size and heap[child + 1] < heap[child]
        if entry <= heap[child]:
            break
        heap[hole], hole = heap[child], child
    heap[hole] = entry
    return least


@inline
def _bucket(nodes: Nodes, board: Array) -> int:
    """The bucket that holds this board's node, or the empty one where it belongs."""
    code = 0
    for tile in board:
        code = (code + tile) * 0x2545F4914F6CDD1D
    bucket = code >> 31 & len(nodes.buckets) - 1
    while nodes.buckets[bucket]:
        known, differences = nodes.boards[nodes.buckets[bucket]], 0
        for cell in range(len(board)):
            differences |= known[cell] ^ board[cell]
        if not differences:
            break
        bucket = bucket + 1 & len(nodes.buckets) - 1
    return bucket


@inline
def _entry(cost: int, estimate: int, weight: float, node: int) -> int:
    """Among equal priorities the deepest node comes first."""
    priority = _WEIGHT_UNIT * cost + int(_WEIGHT_UNIT * weight) * estimate
    return (priority << _COST_BITS | MAX_LENGTH - 1 - cost) << _NODE_BITS | node


@inline
def _trace(nodes: Nodes, node: int, moves: Array) -> int:
    """Write the path to `node`. It is shorter than the node's cost if an ancestor has been improved since."""
    length, ancestor = 0, node
    while nodes.parents[ancestor]:
        length, ancestor = length + 1, as_int(nodes.parents[ancestor])
    for step in range(length - 1, -1, -1):
        moves[step], node = nodes.moves[node], as_int(nodes.parents[node])
    return length


@kernel
def astar(h: Heuristic, start: Array, weight: float, nodes: Nodes, stop: Array, moves: Array) -> tuple[int, int]:
    """Solve a flat uint8 board. Returns the length of `moves`, STOPPED or OUT_OF_MEMORY; and the nodes made."""
    indices, board = scratch(MAX_SLOTS, np.uint64), scratch(_MAX_CELLS, np.uint8)[: len(start)]
    copy_into(nodes.boards[1], start)
    nodes.costs[1] = nodes.parents[1] = 0
    nodes.buckets[_bucket(nodes, start)] = 1
    nodes.heap[0] = _entry(0, 0, weight, 1)
    made = waiting = 1
    while waiting and not stop[0]:
        if max(made, waiting) + 4 >= len(nodes.heap):
            return OUT_OF_MEMORY, made
        waiting -= 1
        entry = _pop(nodes.heap, waiting)
        node, cost = entry & (1 << _NODE_BITS) - 1, MAX_LENGTH - 1 - (entry >> _NODE_BITS & MAX_LENGTH - 1)
        if cost != nodes.costs[node]:  # a shorter path has been found since this entry was made
            continue
        copy_into(board, nodes.boards[node])
        plain, reflected = look_up(h, board, indices)
        if plain == 0:
            return _trace(nodes, node, moves), made
        blank = find_blank(board)
        for move in range(4):
            cell = h.neighbours[blank, move]
            if cell == NOWHERE or (cost and move == nodes.moves[node] ^ 1) or cost + 2 == MAX_LENGTH:
                continue
            tile = board[cell]
            board[blank], board[cell] = tile, BLANK
            bucket = _bucket(nodes, board)
            child = as_int(nodes.buckets[bucket])
            if not child:
                made = child = made + 1
                copy_into(nodes.boards[child], board)
                nodes.buckets[bucket], nodes.costs[child] = child, MAX_LENGTH
            board[blank], board[cell] = BLANK, tile
            if cost + 1 < nodes.costs[child]:
                nodes.costs[child], nodes.parents[child], nodes.moves[child] = cost + 1, node, move
                estimate = max(
                    plain + estimate_change(h, indices, 0, tile, cell, blank),
                    reflected + estimate_change(h, indices, 1, tile, cell, blank),
                )
                _push(nodes.heap, waiting, _entry(cost + 1, estimate, weight, child))
                waiting += 1
    return STOPPED, made
