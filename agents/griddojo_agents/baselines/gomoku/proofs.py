"""Searches that leave no defence untried, so that what they find is a proof.

The winning move of the position at height `h` is left in `w.pv[h, 0]`. Here the transposition table holds pairs of
words, a whole key and then two 16-bit numbers, so these searches need a workspace of their own.
"""

import numpy as np
from numba import boolean, int64

from griddojo.core.intrinsics import as_bool, as_int, lowest_bit
from griddojo.core.jit import inline, recursive, subroutine
from griddojo_agents.baselines.gomoku.board import (
    count,
    find,
    has,
    is_empty,
    is_forbidden_to,
    is_restricted,
    key_after,
    place_stone,
    position_key,
    scan,
    scan_starts,
    take_back,
    threat_at,
)
from griddojo_agents.baselines.gomoku.network import move_prior
from griddojo_agents.baselines.gomoku.patterns import FIVE, FOUR, FOUR_PLUS, OPEN_FOUR, THREE, TWO
from griddojo_agents.baselines.gomoku.tactics import MAX_HEIGHT, add_move, count_node, defences, take_best
from griddojo_agents.baselines.gomoku.workspace import (
    CELL_BITS,
    CELL_MASK,
    MAX_PLY,
    NO_CELL,
    STRIDE,
    WORKSPACE_TYPE,
    Workspace,
)

#: An infinite proof or disproof number: the opposite is settled.
INFINITY = 2**16 - 1

_VCF_SALT = 0x5BD1E9955BD1E995
_SHORT_VCF = 6  # the fours that a likely threat may need
_PRIOR_PER_STEP = 200  # an attacker's new move starts with a proof number one higher for each such gap in its prior


@inline
def _probe(w: Workspace, key: int) -> tuple[int, int]:
    """The two numbers stored for a key, or (0, 0)."""
    slot = np.uint64(key & w.table_mask & ~1)
    numbers = w.table[slot + np.uint64(1)] if w.table[slot] == key else 0
    return numbers >> 16, numbers & INFINITY


@inline
def _store(w: Workspace, key: int, first: int, second: int) -> None:
    slot = np.uint64(key & w.table_mask & ~1)
    w.table[slot], w.table[slot + np.uint64(1)] = key, first << 16 | second


@inline
def _wins_with(w: Workspace, cell: int) -> bool:
    w.pv[w.height, 0] = cell
    return True


@inline
def _must_stop(w: Workspace) -> bool:
    """Count a node. No line is cut short in silence: one that is too long stops the search, which proves nothing."""
    if w.height >= MAX_HEIGHT:
        w.stop[0] = True
    return count_node(w)


@inline
def _is_legal(w: Workspace, cell: int) -> bool:
    return is_empty(w, cell) and not is_forbidden_to(w, w.side, cell)


@subroutine
def _can_move(w: Workspace) -> bool:
    """A side that cannot move has a draw, whatever threatens it."""
    cell = 0
    while cell < w.size * STRIDE and not _is_legal(w, cell):
        cell += 1
    return cell < w.size * STRIDE


@recursive(boolean(WORKSPACE_TYPE, int64))
def wins_by_fours(w: Workspace, fours: int) -> bool:
    """Whether the side to move has a VCF of at most this many fours. False also when `stop` is set."""
    side, other = w.side, 1 - w.side
    if has(w, side, FIVE):
        return _wins_with(w, find(w, side, FIVE))
    if not fours or not has(w, side, FOUR) or count(w, other, FIVE) > 1 or _must_stop(w):
        return False
    forced = find(w, other, FIVE) if has(w, other, FIVE) else NO_CELL
    if forced == NO_CELL and has(w, side, OPEN_FOUR) and not is_restricted(w, other):
        return _wins_with(w, find(w, side, OPEN_FOUR))
    key, listed = position_key(w) ^ _VCF_SALT, 0
    if _probe(w, key)[0] >= min(fours, w.empties):
        return False
    for start in scan_starts(w):
        cells = scan(w, side, start, FOUR)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if forced in (NO_CELL, cell):
                listed = add_move(w, listed, cell, 1024 * threat_at(w, side, cell) + move_prior(w, cell))
    for taken in range(listed):
        cell = take_best(w, taken, listed)[0]
        place_stone(w, cell)
        block = find(w, side, FIVE)
        if count(w, side, FIVE) > 1 or is_forbidden_to(w, other, block):
            wins = _can_move(w)
        else:
            place_stone(w, block)
            wins = wins_by_fours(w, fours - 1)
            take_back(w)
        take_back(w)
        if wins:
            return _wins_with(w, cell)
    if not w.stop[0]:
        _store(w, key, fours, 1)
    return False


@inline
def _threatens(w: Workspace, exhaustive: bool) -> bool:
    """Whether the side that has just moved would have a VCF if it could move again.

    Unless `exhaustive` is set, only a likely one counts: it is short, and can begin with a four that makes something
    else as well, or else it is against Black under Renju, whom any four may trap.
    """
    any_four = exhaustive or is_restricted(w, w.side)
    w.side = 1 - w.side
    wins = (any_four or has(w, w.side, FOUR_PLUS)) and wins_by_fours(w, as_int(MAX_PLY if exhaustive else _SHORT_VCF))
    w.side = 1 - w.side
    return wins


@subroutine
def _list_threats(w: Workspace, exhaustive: bool) -> int:
    """The attacker's threats. Unless `exhaustive` is set, only those that make at least an open two or a three."""
    side, listed = w.side, 0
    for start in scan_starts(w):
        cells = -1 if exhaustive else scan(w, side, start, TWO)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if not _is_legal(w, cell):
                continue
            is_threat = threat_at(w, side, cell) >= THREE  # a false three is found out at the defender's turn
            if not is_threat:
                place_stone(w, cell)
                is_threat = _threatens(w, exhaustive)
                take_back(w)
            if is_threat:
                listed = add_move(w, listed, cell, move_prior(w, cell))
    return listed


@subroutine
def _list_answers(w: Workspace, likely: bool) -> int:
    """The defender's moves that leave the attacker no short VCF: either the `likely` ones, or all the others."""
    side, listed = w.side, 0
    against_three, stoppers = has(w, 1 - side, OPEN_FOUR), defences(w)
    if against_three and not likely and not is_restricted(w, side):  # only Black may escape by having no move left
        return 0
    for cell in range(w.size * STRIDE):
        is_in_the_way = cell in stoppers if against_three else threat_at(w, 1 - side, cell) >= THREE
        if (is_in_the_way or threat_at(w, side, cell) >= FOUR) == likely and _is_legal(w, cell):
            place_stone(w, cell)
            loses = wins_by_fours(w, as_int(_SHORT_VCF + 2))
            take_back(w)
            if not loses:
                listed = add_move(w, listed, cell, move_prior(w, cell))
    return listed


@subroutine
def _start_numbers(w: Workspace, listed: int, attacking: bool) -> None:
    """Sort the listed moves, and give each its first numbers. An attacker puts off those that look unlikely."""
    for index in range(listed):
        prior = take_best(w, index, listed)[1]
        gap = (w.moves[w.height, 0] >> CELL_BITS) - prior
        numbers = w.proof_numbers[w.height, index]
        numbers[0], numbers[1] = 1 + gap // _PRIOR_PER_STEP if attacking else 1, 1


@inline
def _survey_moves(w: Workspace, listed: int) -> tuple[int, int, int, int, int]:
    """The mover's proof and disproof numbers; its best move; that move's disproof number; the next best's proof number.

    A move keeps its last known numbers, so the search makes progress even if the table has lost them.
    """
    proof, runner_up, disproof, best, best_disproof = INFINITY, INFINITY, 0, NO_CELL, 0
    for index in range(listed):
        cell, numbers = w.moves[w.height, index] & CELL_MASK, w.proof_numbers[w.height, index]
        to_lose, to_win = _probe(w, key_after(w, cell))
        if to_win or to_lose:
            numbers[0], numbers[1] = to_win, to_lose
        to_win, to_lose = as_int(numbers[0]), as_int(numbers[1])
        disproof = INFINITY if INFINITY in (to_lose, disproof) else min(disproof + to_lose, INFINITY - 1)
        if to_win < proof:
            proof, runner_up, best, best_disproof = to_win, proof, cell, to_lose
        else:
            runner_up = min(runner_up, to_win)
    return proof, disproof, best, best_disproof, runner_up


@recursive(boolean(WORKSPACE_TYPE, boolean, boolean, int64, int64))
def wins_by_threats(w: Workspace, attacking: bool, exhaustive: bool, proof_limit: int, disproof_limit: int) -> bool:
    """Depth-first proof-number search for a VCT. Returns whether the side to move is known to get its way.

    Each of the attacker's moves must threaten a five or a VCF. A win is always proved against every defence, but a
    failure means that there is no VCT only if the search was `exhaustive`. It goes on until the mover's proof or
    disproof number reaches its limit, and then stores both.
    """
    other, key = 1 - w.side, position_key(w)
    if _must_stop(w):
        return False
    settled, listed, has_more = False, 0, False
    if wins_by_fours(w, as_int(2 * _SHORT_VCF if attacking else 0)) or not (attacking or _can_move(w)):
        settled = True
    elif has(w, other, FIVE):
        listed = add_move(w, 0, find(w, other, FIVE), 0) if count(w, other, FIVE) == 1 else 0
    elif attacking:
        listed = _list_threats(w, exhaustive)
    elif _threatens(w, exhaustive):
        listed, has_more = _list_answers(w, as_bool(True)), True
    else:
        settled = True
    _start_numbers(w, listed, attacking)
    proof, disproof = 0, INFINITY
    while not settled and not w.stop[0]:
        proof, disproof, cell, cell_disproof, runner_up = _survey_moves(w, listed)
        if not disproof and has_more:
            listed, has_more = _list_answers(w, as_bool(False)), False
            _start_numbers(w, listed, attacking)
            continue
        w.pv[w.height, 0] = cell
        if proof >= proof_limit or disproof >= disproof_limit or not proof or not disproof:
            break
        its_proof_limit = min(INFINITY, disproof_limit - disproof + cell_disproof)
        its_disproof_limit = min(proof_limit, runner_up + 1 + runner_up // 2)
        place_stone(w, cell)
        wins_by_threats(w, not attacking, exhaustive, its_proof_limit, its_disproof_limit)
        take_back(w)
    if w.stop[0]:
        return False
    _store(w, key, proof, disproof)
    return proof == 0
