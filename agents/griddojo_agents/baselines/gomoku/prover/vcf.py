"""Proves wins by continuous fours (VCF), and finds the cells on which a defender could spoil one.

The winning move of the position at height `h` is left in `w.pv[h, 0]`.
"""

from numba import boolean, int64

from griddojo.core.compiler.simd import SCAN
from griddojo.core.intrinsics import as_int, fill_bytes, lowest_bit
from griddojo.core.jit import inline, kernel, recursive, subroutine
from griddojo_agents.baselines.gomoku.evaluation.classic import policy
from griddojo_agents.baselines.gomoku.position.board import (
    code_at,
    count,
    find,
    has,
    is_empty,
    is_forbidden_to,
    is_restricted,
    place_stone,
    position_key,
    scan,
    scan_starts,
    take_back,
    threat_at,
)
from griddojo_agents.baselines.gomoku.position.patterns import (
    FIVE,
    FOUR,
    FOUR_PLUS,
    FOUR_THREE,
    MAX_REACH,
    MAYBE_FORBIDDEN,
    OPEN_FOUR,
    QUIET,
)
from griddojo_agents.baselines.gomoku.position.tactics import MAX_HEIGHT, add_move, five_points, in_line, take_best
from griddojo_agents.baselines.gomoku.position.workspace import NO_CELL, STRIDE, WORKSPACE_TYPE, Workspace
from griddojo_agents.baselines.gomoku.prover.tables import (
    TABLES_TYPE,
    Tables,
    add_cell,
    is_known_failure,
    store_failure,
)

#: In place of a previous move, it makes `wins_by_fours` try every four.
EVERY_FOUR = -1

_MIXER = 0x5BD1E9955BD1E995
_CELLS_SPOILED = 8 * MAX_REACH + 2  # by one more stone of each side: their own, and those that Black's may forbid


@inline
def is_stopped(w: Workspace) -> bool:
    """Whether the search must end. At `node_limit` it only pauses, so `stop` stays clear."""
    return w.stop[0] != 0 or w.nodes >= w.node_limit


@inline
def must_stop(w: Workspace) -> bool:
    """Count a node. No line is cut short in silence: one that is too long stops the search, which proves nothing."""
    if w.height >= MAX_HEIGHT:
        w.stop[0] = True
    w.nodes += 1
    return is_stopped(w)


@inline
def wins_with(w: Workspace, cell: int) -> bool:
    """Note the winning move, and return True."""
    w.pv[w.height, 0] = cell
    return True


@inline
def is_legal(w: Workspace, cell: int) -> bool:
    """Whether the side to move may play on the cell."""
    return is_empty(w, cell) and not is_forbidden_to(w, w.side, cell)


@subroutine
def can_move(w: Workspace) -> bool:
    """A side that cannot move has a draw, whatever threatens it."""
    cell = 0
    while cell < w.size * STRIDE and not is_legal(w, cell):
        cell += 1
    return cell < w.size * STRIDE


@inline
def _may_win_at_once(w: Workspace, cell: int) -> bool:
    """False if the four on this cell surely has a block."""
    found, block, _ = five_points(w, w.side, cell)
    return found > 1 or code_at(w, 1 - w.side, block) == MAYBE_FORBIDDEN


@inline
def _is_likely(w: Workspace, cell: int, previous: int) -> bool:
    """A likely four makes something else as well, and either that is a three or it is in line with the previous move.

    Against Black under Renju any four may be a trap, so it need not make anything else.
    """
    threat = threat_at(w, w.side, cell)
    is_connected = previous == NO_CELL or threat >= FOUR_THREE or in_line(cell, previous)
    if is_restricted(w, 1 - w.side):
        return is_connected or _may_win_at_once(w, cell)
    return is_connected and threat >= FOUR_PLUS


@subroutine
def _list_fours(w: Workspace, t: Tables, is_last: bool, previous: int) -> int:
    side, listed = w.side, 0
    forced = find(w, 1 - side, FIVE) if has(w, 1 - side, FIVE) else NO_CELL
    for start in scan_starts(w):
        cells = scan(w, side, start, FOUR)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if forced != NO_CELL:
                is_wanted = cell == forced
            elif is_last:
                is_wanted = _may_win_at_once(w, cell)
            else:
                is_wanted = previous == EVERY_FOUR or _is_likely(w, cell, previous)
            if is_wanted:
                listed = add_move(w, listed, cell, 1024 * threat_at(w, side, cell) + policy(t.evaluator, w, cell))
    return listed


@recursive(boolean(WORKSPACE_TYPE, TABLES_TYPE, int64, int64))
def wins_by_fours(w: Workspace, t: Tables, fours: int, previous: int) -> bool:
    """Whether the side to move has a VCF of at most this many fours. False also when the search is stopped.

    `previous` is EVERY_FOUR for a complete search. Otherwise only likely fours are tried, and it is the cell that the
    first must be in line with, or NO_CELL.
    """
    side, other = w.side, 1 - w.side
    if has(w, side, FIVE):
        return wins_with(w, find(w, side, FIVE))
    if fours <= 0 or not has(w, side, FOUR) or count(w, other, FIVE) > 1 or must_stop(w):
        return False
    if has(w, side, OPEN_FOUR) and not has(w, other, FIVE) and not is_restricted(w, other):
        return wins_with(w, find(w, side, OPEN_FOUR))
    if fours == 1 and not has(w, side, FOUR_PLUS) and not is_restricted(w, other):
        return False
    key = position_key(w) ^ (previous + 1) * _MIXER
    is_kept = fours > 1 and previous in (EVERY_FOUR, NO_CELL)  # the others are too quick to be worth a slot
    if is_kept and is_known_failure(t, key, min(fours, w.empties)):
        return False
    listed = _list_fours(w, t, fours == 1, previous)
    for taken in range(listed):
        cell = take_best(w, taken, listed)[0]
        place_stone(w, cell)
        block = find(w, side, FIVE)
        if count(w, side, FIVE) > 1 or is_forbidden_to(w, other, block):
            wins = can_move(w)
        elif fours == 1:
            wins = False
        else:
            place_stone(w, block)
            wins = wins_by_fours(w, t, fours - 1, previous if previous == EVERY_FOUR else cell)
            take_back(w)
        take_back(w)
        if wins:
            return wins_with(w, cell)
    if is_kept and not is_stopped(w):
        store_failure(t, key, fours)
    return False


@inline
def _mark_counter_fours(w: Workspace, t: Tables, defender: int) -> bool:
    """Add the cells on which the defender would make a four. Returns whether it is sure to keep a legal move."""
    free = w.empties
    for start in scan_starts(w):
        t.zone[start // SCAN] |= scan(w, defender, start, FOUR)
        cells = scan(w, defender, start, QUIET) if is_restricted(w, defender) else 0
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if code_at(w, defender, cell) == MAYBE_FORBIDDEN:  # its threat hides any fours
                add_cell(t.zone, cell)
                free -= 1
    return free > _CELLS_SPOILED or not is_restricted(w, defender)


@kernel
def mark_zone(w: Workspace, t: Tables) -> bool:
    """Play through the VCF of one four or more that `wins_by_fours` has just found, and put its *zone* in `t.zone`.

    The zone is the cells that the VCF uses, and those on which one more stone would give the defender a four at some
    point of it. Returns whether a stone anywhere else is sure to leave the VCF standing. That is not so where the VCF
    rests on whether a cell is forbidden, since stones far away can change that.
    """
    attacker, height, is_whole = w.side, w.height, True
    fill_bytes(t.zone, 0)
    while True:
        cell = as_int(w.pv[w.height, 0])
        is_whole &= _mark_counter_fours(w, t, 1 - attacker) and code_at(w, attacker, cell) != MAYBE_FORBIDDEN
        add_cell(t.zone, cell)
        place_stone(w, cell)
        for start in scan_starts(w):
            t.zone[start // SCAN] |= scan(w, attacker, start, FIVE)
        block = find(w, attacker, FIVE)
        if count(w, attacker, FIVE) > 1:
            break
        if is_forbidden_to(w, 1 - attacker, block):
            is_whole = False
            _mark_lines_through(w, t, block)
            break
        place_stone(w, block)
    while w.height > height:
        take_back(w)
    return is_whole


@inline
def _mark_lines_through(w: Workspace, t: Tables, centre: int) -> None:
    """These are the likeliest cells to make a forbidden one legal."""
    for cell in range(w.size * STRIDE):
        if in_line(cell, centre):
            add_cell(t.zone, cell)
