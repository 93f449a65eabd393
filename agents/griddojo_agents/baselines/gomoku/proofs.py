"""Searches that leave no defence untried, so that what they find is a proof.

The winning move of the position at height `h` is left in `m.line[h, 0]`. The table holds proof and disproof
numbers here, in place of scores, so it must be cleared between these searches and any other.
"""

import numpy as np
from numba import boolean, int64

from griddojo.core.intrinsics import as_bool, as_int, lowest_bit
from griddojo.core.jit import inline, recursive, subroutine
from griddojo_agents.baselines.gomoku.board import (
    CELL_MASK,
    MEMORY_TYPE,
    NO_CELL,
    STRIDE,
    Memory,
    count,
    find,
    has,
    is_banned,
    is_empty,
    key_after,
    place_stone,
    position_key,
    scan,
    scan_starts,
    take_back,
    threat_at,
)
from griddojo_agents.baselines.gomoku.evaluation import urge
from griddojo_agents.baselines.gomoku.patterns import FIVE, FOUR, FOUR_PLUS, OPEN_FOUR, THREE, TWO
from griddojo_agents.baselines.gomoku.tactics import MAX_HEIGHT, add_move, count_node, defences, take_best

#: A proof or disproof number that says the opposite is settled.
CERTAIN = 2**16 - 1

_FOURS_SALT = 0x5BD1E9955BD1E995
_THREAT_FOURS = 6  # how long a run of fours may be, to count as what a move threatens


@inline
def _recall(m: Memory, key: int) -> tuple[int, int]:
    """The two 16-bit numbers stored for a key, or (0, 0)."""
    entry = m.table[np.uint64(key & m.table_mask)]
    return (entry >> 16 & CERTAIN, entry & CERTAIN) if (entry ^ key) >> 32 == 0 else (0, 0)


@inline
def _remember(m: Memory, key: int, first: int, second: int) -> None:
    m.table[np.uint64(key & m.table_mask)] = key >> 32 << 32 | first << 16 | second


@inline
def _wins_with(m: Memory, cell: int) -> bool:
    m.line[m.height, 0] = cell
    return True


@inline
def _is_too_high(m: Memory) -> bool:
    """No line is cut short in silence: the search stops, and so proves nothing."""
    if m.height >= MAX_HEIGHT:
        m.stop[0] = True
    return count_node(m)


@recursive(boolean(MEMORY_TYPE, int64))
def wins_by_fours(m: Memory, fours: int) -> bool:
    """Whether the side to move wins with at most this many fours. False also when `stop` is set."""
    side, other = m.side, 1 - m.side
    if has(m, side, FIVE):
        return _wins_with(m, find(m, side, FIVE))
    if not fours or not has(m, side, FOUR) or count(m, other, FIVE) > 1 or _is_too_high(m):
        return False
    forced = find(m, other, FIVE) if has(m, other, FIVE) else NO_CELL
    if forced == NO_CELL and has(m, side, OPEN_FOUR):
        return _wins_with(m, find(m, side, OPEN_FOUR))
    key, listed = position_key(m) ^ _FOURS_SALT, 0
    if _recall(m, key)[0] >= min(fours, m.empties):
        return False
    for start in scan_starts(m):
        cells = scan(m, side, start, FOUR)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if forced in (NO_CELL, cell):
                listed = add_move(m, listed, cell, 1024 * threat_at(m, side, cell) + urge(m, cell))
    for taken in range(listed):
        cell = take_best(m, taken, listed)[0]
        place_stone(m, cell)
        block = find(m, side, FIVE)
        wins = count(m, side, FIVE) > 1 or is_banned(m, other, block)
        if not wins:
            place_stone(m, block)
            wins = wins_by_fours(m, fours - 1)
            take_back(m)
        take_back(m)
        if wins:
            return _wins_with(m, cell)
    if not m.stop[0]:
        _remember(m, key, fours, 1)
    return False


@inline
def _threatens(m: Memory) -> bool:
    """Whether the side that has just moved would win by fours if it could move again."""
    m.side = 1 - m.side
    wins = has(m, m.side, FOUR_PLUS) and wins_by_fours(m, as_int(_THREAT_FOURS))
    m.side = 1 - m.side
    return wins


@subroutine
def _list_threats(m: Memory) -> int:
    """The attacker's fours and threes, and its quieter moves that prepare a win by fours."""
    side, listed = m.side, 0
    for start in scan_starts(m):
        cells = scan(m, side, start, TWO)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            is_threat = threat_at(m, side, cell) >= THREE
            if not is_threat and not is_banned(m, side, cell):
                place_stone(m, cell)
                is_threat = _threatens(m)
                take_back(m)
            if is_threat:
                listed = add_move(m, listed, cell, urge(m, cell))
    return listed


@subroutine
def _list_answers(m: Memory, every: bool) -> int:
    """The defender's moves after which the attacker has no short win by fours.

    Unless `every` is set, only the cells where either side makes something are tried.
    """
    side, listed = m.side, 0
    against_three, stoppers = has(m, 1 - side, OPEN_FOUR), defences(m)
    for cell in range(m.size * STRIDE):
        own, others = threat_at(m, side, cell), threat_at(m, 1 - side, cell)
        if against_three:
            is_tried = own >= FOUR or cell in stoppers
        else:
            is_tried = is_empty(m, cell) if every else own >= FOUR or others >= THREE
        if is_tried and not is_banned(m, side, cell):
            place_stone(m, cell)
            loses = wins_by_fours(m, as_int(_THREAT_FOURS + 2))
            take_back(m)
            if not loses:
                listed = add_move(m, listed, cell, urge(m, cell))
    return listed


@inline
def _survey_moves(m: Memory, listed: int, attacking: bool) -> tuple[int, int, int, int, int]:
    """The mover's costs to win and to lose; its best move; that move's cost to lose; the next best's to win."""
    to_win, runner_up, to_lose, best, best_to_lose = CERTAIN, CERTAIN, 0, NO_CELL, 0
    top = m.moves[m.height, 0] >> 10
    for index in range(listed):
        cell = m.moves[m.height, index] & CELL_MASK
        lose, win = _recall(m, key_after(m, cell))
        if not lose and not win:  # a new move: the less likely it looks, the longer an attacker puts it off
            lose, win = 1, 1 + (top - (m.moves[m.height, index] >> 10)) // 200 if attacking else 1
        to_lose = CERTAIN if CERTAIN in (lose, to_lose) else min(to_lose + lose, CERTAIN - 1)
        if win < to_win:
            to_win, runner_up, best, best_to_lose = win, to_win, cell, lose
        else:
            runner_up = min(runner_up, win)
    return to_win, to_lose, best, best_to_lose, runner_up


@recursive(boolean(MEMORY_TYPE, boolean, int64, int64))
def wins_by_threats(m: Memory, attacking: bool, win_limit: int, lose_limit: int) -> bool:
    """Depth-first proof-number search. Returns whether the side to move is known to get its way.

    The attacker must keep threatening a five or a win by fours. The search goes on until the mover's cost
    to win, or to lose, reaches its limit, and then stores both.
    """
    other, key = 1 - m.side, position_key(m)
    if _is_too_high(m):
        return False
    settled, listed, every = 0, 0, True
    if wins_by_fours(m, as_int(2 * _THREAT_FOURS if attacking else 0)):
        settled = 1
    elif has(m, other, FIVE):
        listed = add_move(m, 0, find(m, other, FIVE), 0) if count(m, other, FIVE) == 1 else 0
    elif attacking:
        listed = _list_threats(m)
    elif _threatens(m):
        every = has(m, other, OPEN_FOUR)
        listed = _list_answers(m, every)
    else:
        settled = 1
    for taken in range(listed):
        take_best(m, taken, listed)
    to_win, to_lose = 0, CERTAIN
    while not settled and not m.stop[0]:
        to_win, to_lose, cell, cell_to_lose, runner_up = _survey_moves(m, listed, attacking)
        if not to_lose and not every:
            listed, every = _list_answers(m, as_bool(True)), True
            continue
        m.line[m.height, 0] = cell
        if to_win >= win_limit or to_lose >= lose_limit or not to_win or not to_lose:
            break
        place_stone(m, cell)
        its_limit = min(win_limit, runner_up + 1 + runner_up // 2)
        wins_by_threats(m, not attacking, min(CERTAIN, lose_limit - to_lose + cell_to_lose), its_limit)
        take_back(m)
    if m.stop[0]:
        return False
    _remember(m, key, to_win, to_lose)
    return to_win == 0
