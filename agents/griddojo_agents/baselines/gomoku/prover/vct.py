"""Proves wins by continuous threats (VCT), with a depth-first proof-number search that leaves no defence untried.

A search has a *breadth*, which says what the attacker tries, and may be bounded in the attacker's *moves left*, which
count the five but no block of a four. What one search has proved to be won, all others know.
"""

from numba import boolean, int64

from griddojo.core.compiler.simd import SCAN
from griddojo.core.intrinsics import as_bool, as_int, lowest_bit
from griddojo.core.jit import inline, recursive, subroutine
from griddojo.gomoku.rules import RENJU
from griddojo_agents.baselines.gomoku.evaluation.classic import after_undo, policy, value
from griddojo_agents.baselines.gomoku.position.board import (
    count,
    find,
    has,
    key_after,
    place_stone,
    position_key,
    scan,
    scan_starts,
    take_back,
    threat_at,
)
from griddojo_agents.baselines.gomoku.position.patterns import FIVE, FOUR, QUIET, THREE, TWO
from griddojo_agents.baselines.gomoku.position.tactics import add_move
from griddojo_agents.baselines.gomoku.position.workspace import (
    CELL_BITS,
    CELL_MASK,
    MAX_PLY,
    NO_CELL,
    WORKSPACE_TYPE,
    Workspace,
)
from griddojo_agents.baselines.gomoku.prover.tables import (
    INFINITY,
    NOT_LISTED,
    TABLES_TYPE,
    Tables,
    probe_numbers,
    recall_moves,
    store_moves,
    store_numbers,
)
from griddojo_agents.baselines.gomoku.prover.vcf import (
    EVERY_FOUR,
    can_move,
    is_legal,
    is_stopped,
    mark_zone,
    must_stop,
    wins_by_fours,
    wins_with,
)

# Breadths. LIKELY tries moves that make at least an open two, and follows only likely fours. NEAR tries every move at
# the root, and later those that are in a line with other stones. ALL tries everything.
LIKELY, NEAR, ALL = range(3)
UNBOUNDED = MAX_PLY

_MIXER = 0x2545F4914F6CDD1D
_SETTLED = NOT_LISTED - 1  # in place of a number of moves: the side to move gets its way
_SHORT_VCF, _LIKELY_THREAT = 8, 5  # in fours

# A new move's proof number grows by 1 for each _SCORE_STEP that the attacker's score is below _SURE_SCORE. For the
# attacker's own move, it grows by as much again for each _PRIOR_STEP that its prior is below the best one's.
_SURE_SCORE, _SCORE_STEP, _PRIOR_STEP = 900, 40, 300
_DELAYED = 50  # the first proof number of a defender's four
_OTHER_ATTACKS, _OTHER_DEFENCES = 8, 2  # factors on the proof numbers of the moves beside a counter-move


@inline
def _search_key(breadth: int, left: int) -> int:
    """Mixed into a position's key, it keeps each search's numbers apart. Proved wins are under the plain key."""
    return (4 * left + breadth + 1) * _MIXER


@inline
def _has_vcf(w: Workspace, t: Tables, breadth: int, left: int) -> bool:
    """It need not find a long one, since the search also tries fours as threats."""
    return wins_by_fours(w, t, min(left - 1, _SHORT_VCF), NO_CELL if breadth == LIKELY else EVERY_FOUR)


@inline
def _threatens(w: Workspace, t: Tables, breadth: int, left: int, previous: int) -> bool:
    """Whether the side that has just moved would have a VCF if it could move again."""
    w.side = 1 - w.side
    if breadth == LIKELY:
        wins = wins_by_fours(w, t, min(left - 1, _LIKELY_THREAT), previous)
    else:
        wins = wins_by_fours(w, t, left - 1, as_int(EVERY_FOUR))
    w.side = 1 - w.side
    return wins


@inline
def _candidates(w: Workspace, start: int, breadth: int, left: int) -> int:
    """The cells from `start` on that may be threats."""
    if breadth == ALL or (breadth == NEAR and w.height == 0):
        return -1
    if breadth == NEAR and w.rule == RENJU:  # a stone in either side's lines may change what is forbidden
        return scan(w, 0, start, QUIET) | scan(w, 1, start, QUIET)
    if breadth == LIKELY or left <= 3:
        return scan(w, w.side, start, TWO)
    return scan(w, w.side, start, QUIET) | scan(w, 1 - w.side, start, TWO)


@subroutine
def _list_threats(w: Workspace, t: Tables, breadth: int, left: int) -> int:
    listed = 0
    for start in scan_starts(w):
        cells = _candidates(w, start, breadth, left)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if not is_legal(w, cell):
                continue
            is_threat = threat_at(w, w.side, cell) >= THREE  # a false three is found out at the defender's turn
            if not is_threat:
                place_stone(w, cell)
                is_threat = _threatens(w, t, breadth, _after_a_move(left), cell)
                take_back(w)
            if is_threat:
                listed = add_move(w, listed, cell, 0)
    return listed


@subroutine
def _list_defences(w: Workspace, t: Tables, breadth: int, left: int, in_zone: bool) -> tuple[int, bool]:
    """The moves that leave the attacker no VCF: those in the zone of its threat, or else those outside.

    Returns their number, or _SETTLED if nothing threatens, and whether those outside must still be tried.
    """
    if not _threatens(w, t, breadth, left, as_int(NO_CELL)):
        return _SETTLED, False
    w.side = 1 - w.side
    is_whole = mark_zone(w, t)
    w.side, listed = 1 - w.side, 0
    for start in scan_starts(w):
        cells = t.zone[start // SCAN] if in_zone else ~t.zone[start // SCAN]
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if is_legal(w, cell):
                place_stone(w, cell)
                loses = _has_vcf(w, t, breadth, left)
                take_back(w)
                if not loses:
                    listed = add_move(w, listed, cell, 0)
    return listed, in_zone and not is_whole


@inline
def _after_a_move(left: int) -> int:
    return left if left == UNBOUNDED else left - 1


@subroutine
def _list_moves(w: Workspace, t: Tables, attacking: bool, breadth: int, left: int) -> tuple[int, bool]:
    """Returns the number of moves or _SETTLED, and whether more may follow them."""
    other = 1 - w.side
    if _has_vcf(w, t, breadth, left) if attacking else has(w, w.side, FIVE) or not can_move(w):
        return _SETTLED, False
    if has(w, other, FIVE):
        return add_move(w, 0, find(w, other, FIVE), 0) if count(w, other, FIVE) == 1 else 0, False
    if attacking:
        return _list_threats(w, t, breadth, left) if left > 2 else 0, False
    return _list_defences(w, t, breadth, left, as_bool(True))


@subroutine
def _start_numbers(w: Workspace, t: Tables, listed: int, attacking: bool, is_bounded: bool) -> None:
    """Give each listed move its prior, and its first numbers, by how hard the network expects a proof to be.

    A defender with many fours can play them in any order, and mostly loses in the same way after each. So a bounded
    search leaves them for last, and favours the move that last succeeded against the same previous move. An unbounded
    one would lose its way in long lines if it did.
    """
    if listed <= 0:
        return
    moves, top = w.moves[w.height], -INFINITY
    for index in range(listed):
        cell = as_int(moves[index] & CELL_MASK)
        prior = policy(t.evaluator, w, cell)
        moves[index], top = prior << CELL_BITS | cell, max(top, prior)
    effort = 1 + max(0, _SURE_SCORE - value(t.evaluator, w) * (1 if attacking else -1)) // _SCORE_STEP
    counter_move, is_among = w.counter_moves[w.side & 1, w.played[w.height + 1]], False
    for index in range(listed):
        is_among |= moves[index] & CELL_MASK == counter_move
    for index in range(listed):
        cell, gap = moves[index] & CELL_MASK, top - (moves[index] >> CELL_BITS)
        to_win, to_lose = (effort + effort * gap // _PRIOR_STEP, 1) if attacking else (1, effort)
        if is_bounded and not attacking and listed > 1 and threat_at(w, w.side, cell) >= FOUR:
            to_win, to_lose = _DELAYED, 1
        if is_bounded and is_among:
            to_win = 1 if cell == counter_move else to_win * (_OTHER_ATTACKS if attacking else _OTHER_DEFENCES)
        numbers = w.proof_numbers[w.height, index]
        numbers[0], numbers[1] = min(to_win, INFINITY - 1), to_lose


@inline
def _survey_moves(w: Workspace, t: Tables, listed: int, search_key: int, attacking: bool) -> tuple[int, ...]:
    """The mover's proof and disproof numbers; its best move; the others' share of the disproof; the next best's proof.

    The attacker's threats often transpose, and so do the defender's fours, so the sum of their disproof numbers would
    count much twice. As a group they count the largest, and 1 for each other. A move keeps its last known numbers, in
    case the table loses them.
    """
    proof, runner_up, best, best_disproof = INFINITY, INFINITY, 0, 0
    total, largest, is_best_grouped = 0, 1, False
    for index in range(listed):
        move, numbers = as_int(w.moves[w.height, index]), w.proof_numbers[w.height, index]
        to_lose, to_win = probe_numbers(t, key_after(w, move & CELL_MASK) ^ search_key) if numbers[1] else (0, 0)
        if to_win or to_lose:
            numbers[0], numbers[1] = to_win, to_lose
        to_win, to_lose = as_int(numbers[0]), as_int(numbers[1])
        is_grouped = attacking or threat_at(w, w.side, move & CELL_MASK) >= FOUR
        total += min(to_lose, 1) if is_grouped else to_lose
        largest = max(largest, to_lose) if is_grouped else largest
        if to_win < proof or (to_win == proof and move > best):
            proof, runner_up, best, best_disproof, is_best_grouped = to_win, proof, move, to_lose, is_grouped
        else:
            runner_up = min(runner_up, to_win)
    disproof = min(total + largest - 1, INFINITY - 1) if proof else INFINITY
    return proof, disproof, best & CELL_MASK, disproof - (largest if is_best_grouped else best_disproof), runner_up


@recursive(boolean(WORKSPACE_TYPE, TABLES_TYPE, boolean, int64, int64, int64, int64))
def wins_by_threats(
    w: Workspace, t: Tables, attacking: bool, breadth: int, left: int, proof_limit: int, disproof_limit: int
) -> bool:
    """Whether the side to move is known to get its way. The attacker's winning move is left in `w.pv[w.height, 0]`.

    A win is always proved against every defence, but a failure means that there is no VCT only if the search has ALL
    for its breadth and is UNBOUNDED. It goes on until the mover's proof or disproof number reaches its limit, and then
    stores both. A search that was stopped goes on from there when it is called again.
    """
    key, is_forced = position_key(w) ^ _search_key(breadth, left), has(w, 1 - w.side, FIVE)
    if must_stop(w):
        return False
    known, cell = probe_numbers(t, position_key(w)) if attacking else (0, 0)
    if known:
        store_numbers(t, key, 0, INFINITY)
        return wins_with(w, cell)
    listed, has_more = (NOT_LISTED, False) if is_forced else recall_moves(w, t, key)
    is_new = listed == NOT_LISTED
    if is_new:
        listed, has_more = _list_moves(w, t, attacking, breadth, left)
    next_left = _after_a_move(left) if attacking and not is_forced else left
    next_key = _search_key(breadth, next_left)
    _start_numbers(w, t, listed, attacking, left != UNBOUNDED)
    proof, disproof = 0, INFINITY
    while listed != _SETTLED and not is_stopped(w):
        if is_new and not is_forced and listed:
            store_moves(w, t, key, listed, has_more)
        proof, disproof, cell, others, runner_up = _survey_moves(w, t, listed, next_key, attacking)
        is_new = has_more and not disproof
        if is_new:
            listed, has_more = _list_defences(w, t, breadth, left, as_bool(False))
            proof, disproof = 0, INFINITY
            _start_numbers(w, t, listed, attacking, left != UNBOUNDED)
            continue
        w.pv[w.height, 0] = cell
        if proof >= proof_limit or disproof >= disproof_limit or not proof or not disproof:
            break
        its_disproof_limit = min(proof_limit, runner_up + 1 + runner_up // 2)
        place_stone(w, cell)
        wins_by_threats(w, t, not attacking, breadth, next_left, disproof_limit - others, its_disproof_limit)
        take_back(w)
        after_undo(t.evaluator, w)
    if is_stopped(w):
        return False
    store_numbers(t, key, proof, disproof)
    if not proof and listed > 1:
        w.counter_moves[w.side & 1, w.played[w.height + 1]] = w.pv[w.height, 0]
    if attacking and not proof:
        store_numbers(t, position_key(w), 1, as_int(w.pv[w.height, 0]))
    return proof == 0
