"""Searches for an order of pairs that clears a board.

Two things keep it small. Without gravity a removal never closes a path, so when all of a kind's remaining
tiles can go, that is done without trying anything else. And a wrong pair early on can bury a depth-first
search, so it starts afresh again and again, in another random order and with a longer run of nodes now and then.
Boards that cannot be cleared stay in a table of dead ends, which is how the restarts add up to a proof.
"""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.grid import row_col
from griddojo.core.intrinsics import as_int, copy_into, fill_bytes, flatten, highest_bit, scratch
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.core.rng import random_below
from griddojo.lianliankan.gravity import NONE, remove_pair
from griddojo.lianliankan.rules import MAX_CELLS, MAX_KINDS, joinable, mark_linkable, survey_lines

CLEARED, IMPOSSIBLE, GAVE_UP = range(3)

_KIND_SLOTS = MAX_KINDS + 1
_CELL_BITS = 10
_CELL_MASK = (1 << _CELL_BITS) - 1
_PROBES = 4
_MAX_LINKS = 2**16  # of one board; two tiles link only across a stretch that both see, so this is never reached
_LAST_PAIR_BONUS = 16


class SearchStack(NamedTuple):
    """The search's arrays, with one row for each number of pairs removed."""

    boards: Array  # int8 (pairs + 1, rows, cols)
    lines: Array  # int64 (pairs + 1, rows + cols)
    keys: Array  # int64 (pairs + 1,)
    starts: Array  # int64 (pairs + 2,): where each depth's links begin in `links`
    ends: Array  # int64 (pairs + 1,): where its untried ones end; the entry there is the link being tried
    links: Array  # int64: priority, first cell and second cell
    dead_ends: Array  # int64, a power of two long: the keys of boards that cannot be cleared


def allocate(board: Array, table_bits: int) -> SearchStack:
    """Room to search this board, with a table of `2 ** table_bits` dead ends."""
    pairs, counts = np.count_nonzero(board) // 2, np.bincount(board.ravel())[1:]
    most_links = min(int((counts * (counts - 1) // 2).sum()), _MAX_LINKS)
    return SearchStack(
        np.empty((pairs + 1, *board.shape), np.int8),
        np.empty((pairs + 1, sum(board.shape)), np.int64),
        np.empty(pairs + 1, np.int64),
        np.zeros(pairs + 2, np.int64),
        np.zeros(pairs + 1, np.int64),
        np.empty(most_links * (pairs + 1), np.int64),
        np.zeros(1 << table_bits, np.int64),
    )


@inline
def _key(board: Array) -> int:
    key = 0
    for kind in flatten(board):
        key = (key + kind + 1) * 0x2545F4914F6CDD1D
    return key ^ key >> 32 & 0xFFFFFFFF


@inline
def _slot(dead_ends: Array, key: int) -> int:
    """Where this key is, or else a place for it."""
    for probe in range(_PROBES):
        slot = key + probe & len(dead_ends) - 1
        if dead_ends[slot] == key or not dead_ends[slot]:
            return slot
    return key & len(dead_ends) - 1


@subroutine
def _list_links(board: Array, lines: Array, gravity: int, rng: Array, links: Array) -> int:
    """List the links worth trying, the most promising last."""
    rows, cols = board.shape
    kinds, marks = flatten(board), scratch(MAX_CELLS, np.int8)[: board.size]
    if not mark_linkable(board, lines, marks):
        return 0
    remaining, newest = scratch(_KIND_SLOTS, np.int16), scratch(_KIND_SLOTS, np.int16)
    previous = scratch(MAX_CELLS, np.int16)
    fill_bytes(remaining, 0)
    fill_bytes(newest, -1)
    for kind in kinds:
        remaining[kind] += 1
    count = 0
    for cell in range(len(kinds)):
        if not marks[cell]:
            continue
        kind, (row, col) = kinds[cell], row_col(cell, cols)
        other = previous[cell] = newest[kind]
        newest[kind] = cell
        while other >= 0:
            other_row, other_col = row_col(as_int(other), cols)
            if count < _MAX_LINKS and joinable(lines, rows, row, col, other_row, other_col):
                priority = random_below(rng, 0, 64) + (_LAST_PAIR_BONUS if remaining[kind] == 2 else 0)
                links[count] = (priority << _CELL_BITS | other) << _CELL_BITS | cell
                count += 1
            other = previous[other]
    safe = _safe_link(kinds, remaining, links[:count]) if gravity == NONE else -1
    if safe >= 0:
        links[0] = links[safe]
        return 1
    for placed in range(1, count):
        while placed and links[placed - 1] > links[placed]:
            links[placed - 1], links[placed] = links[placed], links[placed - 1]
            placed -= 1
    return count


@inline
def _cells(link: int) -> tuple[int, int]:
    return link >> _CELL_BITS & _CELL_MASK, link & _CELL_MASK


@inline
def _safe_link(kinds: Array, remaining: Array, links: Array) -> int:
    """The index of a link that, with at most one other, takes all that is left of its kind; or -1."""
    for index in range(len(links)):
        first, second = _cells(links[index])
        if remaining[kinds[first]] == 2:
            return index
        for other in links[: index if remaining[kinds[first]] == 4 else 0]:
            third, fourth = _cells(other)
            if kinds[third] == kinds[first] and third not in (first, second) and fourth not in (first, second):
                return index
    return -1


@inline
def _luby(attempt: int) -> int:
    """Luby's sequence 1, 1, 2, 1, 1, 2, 4, ..., which wastes little whatever the best length of a run is."""
    while attempt & attempt + 1:
        attempt -= (1 << highest_bit(attempt)) - 1
    return attempt + 1 >> 1


@kernel
def find_order(
    stack: SearchStack, border: bool, gravity: int, node_limit: int, stop: Array, rng: Array, order: Array
) -> tuple[int, int, int]:
    """Search from `stack.boards[0]`. Returns the outcome, the nodes, and the length of the longest order seen.

    That order is left in `order`, as `(pairs, 2)` cells.
    """
    survey_lines(stack.boards[0], border, stack.lines[0])
    stack.keys[0] = _key(stack.boards[0])
    nodes, longest, attempt, restart_at, depth = 0, 0, 0, 0, 0
    while True:
        is_new = nodes >= restart_at
        if is_new:
            depth, attempt = 0, attempt + 1
            restart_at = nodes + 2 * len(order) * _luby(attempt)
        elif stack.ends[depth] > stack.starts[depth]:
            stack.ends[depth] -= 1
            first, second = _cells(stack.links[stack.ends[depth]])
            copy_into(stack.boards[depth + 1], stack.boards[depth])
            copy_into(stack.lines[depth + 1], stack.lines[depth])
            remove_pair(stack.boards[depth + 1], stack.lines[depth + 1], gravity, first, second)
            key = stack.keys[depth + 1] = _key(stack.boards[depth + 1])
            is_new = stack.dead_ends[_slot(stack.dead_ends, key)] != key
            depth += is_new
        else:
            stack.dead_ends[_slot(stack.dead_ends, stack.keys[depth])] = stack.keys[depth]
            if depth == 0:
                return IMPOSSIBLE, nodes, longest
            depth -= 1
        if not is_new:
            continue
        if depth > longest:
            longest = depth
            for step in range(depth):
                order[step, 0], order[step, 1] = _cells(stack.links[stack.ends[step]])
        if depth == len(order):
            return CLEARED, nodes, longest
        if nodes >= node_limit or stop[0]:
            return GAVE_UP, nodes, longest
        nodes += 1
        count = _list_links(stack.boards[depth], stack.lines[depth], gravity, rng, stack.links[stack.starts[depth] :])
        stack.ends[depth] = stack.starts[depth + 1] = stack.starts[depth] + count
