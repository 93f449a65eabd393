"""What follows by force: wins that can be read off the threats, the answers to a threat, and runs of fours."""

import numpy as np
from numba import int64

from griddojo.core.intrinsics import as_int, lowest_bit
from griddojo.core.jit import inline, recursive, subroutine
from griddojo_agents.baselines.gomoku.position.board import (
    STEPS,
    bits_at,
    count,
    empty_neighbours,
    find,
    has,
    is_forbidden_to,
    is_restricted,
    line_of,
    pattern_at,
    patterns_at,
    place_of,
    place_stone,
    scan,
    scan_starts,
    take_back,
    threat_at,
)
from griddojo_agents.baselines.gomoku.position.patterns import (
    CLOSED_4,
    DOUBLE_THREE,
    FIVE,
    FOUR,
    FOUR_PLUS,
    FOUR_THREE,
    FULL_5,
    OPEN_FOUR,
)
from griddojo_agents.baselines.gomoku.position.workspace import (
    CELL_BITS,
    CELL_MASK,
    MAX_PLY,
    NO_CELL,
    WIN,
    WORKSPACE_TYPE,
    Workspace,
)

MAX_HEIGHT = MAX_PLY - 4


@inline
def win_in(w: Workspace, plies: int) -> int:
    """The score of a five that is played this many plies from here."""
    return WIN - as_int(w.height) - plies


@inline
def count_node(w: Workspace) -> bool:
    """Count a node. Returns whether the search must stop."""
    w.nodes += 1
    if w.nodes >= w.node_limit:
        w.stop[0] = True
    return w.stop[0] != 0


@subroutine
def five_points(w: Workspace, side: int, cell: int) -> tuple[int, int, int]:
    """Where this side could make five after a stone on `cell`: how many cells, and the last two."""
    found, last, other = 0, NO_CELL, NO_CELL
    for direction in range(4):
        if pattern_at(w, side, cell, direction) >= CLOSED_4:
            index, place = line_of(cell, direction)
            line = w.lines[direction, index] ^ bits_at(place, 2 >> side)
            neighbours = empty_neighbours(w, line, place)
            while neighbours:
                point = place_of(neighbours)
                neighbours &= neighbours - 1
                if patterns_at(w, line, point) >> 4 * side & 15 == FULL_5:
                    found, last, other = found + 1, cell + (point - place) * STEPS[direction], last
    return found, last, other


@subroutine
def _has_unanswerable_four_three(w: Workspace) -> bool:
    """A four with an open three wins, unless the stone that blocks the four makes a four itself."""
    for start in scan_starts(w):
        cells = scan(w, w.side, start, FOUR_THREE)
        while cells:
            block = five_points(w, w.side, start + lowest_bit(cells))[1]
            if threat_at(w, 1 - w.side, block) < FOUR:
                return True
            cells &= cells - 1
    return False


@inline
def static_outcome(w: Workspace) -> int:
    """The score of a position whose threats alone decide it, or 0."""
    side, other = w.side, 1 - w.side
    if has(w, side, FIVE):
        return win_in(w, 1)
    if has(w, other, FIVE):
        return -win_in(w, 2) if count(w, other, FIVE) > 1 else 0
    if has(w, side, OPEN_FOUR):
        return win_in(w, 3)
    if is_restricted(w, side):  # Black's three may turn out to be false
        return 0
    if has(w, side, FOUR_THREE) and _has_unanswerable_four_three(w):
        return win_in(w, 5)
    return win_in(w, 5) if count(w, side, DOUBLE_THREE) and not has(w, other, FOUR) else 0


@subroutine
def defences(w: Workspace) -> tuple[int, int, int]:
    """The cells, or NO_CELL, that stop every open four of the other side. Counter-fours are not included.

    To stop one, a stone goes on its cell or on one of its two five-points.
    """
    attacker, first = 1 - w.side, True
    a = b = c = NO_CELL
    for start in scan_starts(w):
        cells = scan(w, attacker, start, OPEN_FOUR)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            found, one, two = five_points(w, attacker, cell)
            stoppers = (cell, one, two) if found == 2 else (cell, cell, cell)
            if first:
                a, b, c = (cell, one, two) if found == 2 else (cell, NO_CELL, NO_CELL)
                first = False
            a, b, c = _if_among(a, stoppers), _if_among(b, stoppers), _if_among(c, stoppers)
    return a, b, c


@inline
def _if_among(cell: int, cells: tuple[int, int, int]) -> int:
    return cell if cell == cells[0] or cell == cells[1] or cell == cells[2] else NO_CELL


@inline
def add_move(w: Workspace, listed: int, cell: int, priority: int) -> int:
    """Append to this height's move list, unless the move is forbidden. Returns the list's new length."""
    w.moves[w.height, np.uint64(listed)] = priority << CELL_BITS | cell
    return listed + (not is_forbidden_to(w, w.side, cell))


@inline
def take_best(w: Workspace, taken: int, listed: int) -> tuple[int, int]:
    """Swap the best of the moves from `taken` on to that place, and return its cell and priority."""
    moves = w.moves[w.height][taken:listed]
    best = moves[0]
    for index in range(len(moves)):
        best = max(best, moves[index])
    index = 0
    while moves[index] != best:
        index += 1
    moves[index], moves[0] = moves[0], best
    return as_int(best) & CELL_MASK, as_int(best) >> CELL_BITS


@inline
def in_line(cell: int, other: int) -> bool:
    """Whether two cells are on one line, near enough to be part of one five."""
    rows, cols = abs((cell >> 5) - (other >> 5)), abs((cell & 31) - (other & 31))
    return max(rows, cols) <= 4 and (rows == 0 or cols == 0 or rows == cols)


@recursive(int64(WORKSPACE_TYPE, int64, int64))
def quick_vcf(w: Workspace, previous: int, fours_left: int) -> int:
    """The score of a win by fours for the side to move, or 0. Sound, but it tries only likely fours.

    Each must make something else as well, and lie in line with the `previous` one.
    """
    side, score = w.side, static_outcome(w)
    if score or not fours_left or w.height >= MAX_HEIGHT or not has(w, side, FOUR):
        return max(score, 0)
    forced = find(w, 1 - side, FIVE) if has(w, 1 - side, FIVE) else NO_CELL
    for start in scan_starts(w):
        cells = scan(w, side, start, FOUR_PLUS if forced == NO_CELL else FOUR)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            wanted = cell == forced if forced != NO_CELL else previous == NO_CELL or in_line(cell, previous)
            if not wanted or is_forbidden_to(w, side, cell):
                continue
            w.nodes += 1
            place_stone(w, cell)
            block = find(w, side, FIVE)
            if count(w, side, FIVE) > 1 or is_forbidden_to(w, 1 - side, block):
                score = win_in(w, 2)
            else:
                place_stone(w, block)
                score = quick_vcf(w, cell, fours_left - 1)
                take_back(w)
            take_back(w)
            if score:
                return score
    return 0
