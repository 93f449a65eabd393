"""Principal-variation search. Depths are in sixteenths of a ply, so that reductions can be gradual."""

import numpy as np
from numba import boolean, int64

from griddojo.core.intrinsics import as_bool, as_int, lowest_bit
from griddojo.core.jit import inline, recursive, subroutine
from griddojo_agents.baselines.gomoku.board import (
    CELL_MASK,
    MEMORY_TYPE,
    NO_CELL,
    Memory,
    find,
    has,
    is_banned,
    is_empty,
    place_stone,
    scan,
    scan_starts,
    take_back,
    threat_at,
)
from griddojo_agents.baselines.gomoku.evaluation import evaluate, urge
from griddojo_agents.baselines.gomoku.patterns import FIVE, FOUR, FOUR_PLUS, OPEN_FOUR, QUIET, THREE, TWO
from griddojo_agents.baselines.gomoku.table import EXACT, LOWER, UPPER, probe, store
from griddojo_agents.baselines.gomoku.tactics import (
    DECISIVE,
    MAX_HEIGHT,
    WIN,
    add_move,
    count_node,
    defences,
    quick_fours,
    take_best,
    verdict,
    win_in,
)

PLY = 16
INFINITE = WIN + 1

_UNDECIDED = DECISIVE - 1000  # a whim is added only below this, so that it never makes or spoils a win
_MAX_HISTORY = 8192
_FOURS_AT_HORIZON = 8
_MOVES_BEFORE_GIVING_UP = 16  # when all tried so far lose
_LOG = np.round(16 * np.log(np.arange(1024).clip(1))).astype(np.int64)


@inline
def _priority(m: Memory, cell: int) -> int:
    side = m.side & 1
    reply_bonus = m.tuning.reply_bonus if m.replies[side, m.played[m.height + 1]] == cell else 0
    return urge(m, cell) + (m.history[side, cell & CELL_MASK] * m.tuning.history_weight >> 8) + reply_bonus


@subroutine
def _list_moves(m: Memory, skipped: int) -> int:
    """List the moves worth trying, but for `skipped`. Against an open three, only defences and fours are."""
    side, listed = m.side, 0
    defending = has(m, 1 - side, OPEN_FOUR)
    if defending:
        for cell in defences(m):
            if cell != NO_CELL and cell != skipped and threat_at(m, side, cell) < FOUR:
                listed = add_move(m, listed, cell, _priority(m, cell))
    for start in scan_starts(m):
        cells = scan(m, side, start, FOUR) if defending else scan(m, side, start, QUIET) | scan(m, 1 - side, start, TWO)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if cell != skipped:
                listed = add_move(m, listed, cell, _priority(m, cell))
    return listed


@inline
def _horizon(m: Memory, beta: int, score: int) -> int:
    """The evaluation `score`, unless the side to move wins by fours."""
    if score < beta and has(m, m.side, FOUR_PLUS):
        return quick_fours(m, NO_CELL, _FOURS_AT_HORIZON) or score
    return score


@inline
def _extend_line(m: Memory, cell: int) -> None:
    """The best line from here is `cell`, and then the best line from there."""
    height = m.height
    length = m.line_length[height + 1]
    m.line[height, 0], m.line_length[height] = cell, length + 1
    for ply in range(length):
        m.line[height, ply + 1] = m.line[height + 1, ply]


@inline
def _nudge(m: Memory, cell: int, change: int) -> None:
    history = m.history[m.side & 1]
    history[cell] += change - history[cell] * abs(change) // _MAX_HISTORY


@subroutine
def _learn(m: Memory, best: int, taken: int, depth: int) -> None:
    """Favour a move that caused a cut-off over those that were tried before it."""
    bonus = min(2000, depth * depth // 16 + 4 * depth)
    if threat_at(m, m.side, best) < FOUR:
        m.replies[m.side & 1, m.played[m.height + 1]] = best
    _nudge(m, best, bonus)
    for index in range(taken):
        cell = m.moves[m.height, index] & CELL_MASK
        if cell != best:
            _nudge(m, cell, -bonus)


@inline
def _reduction(m: Memory, cell: int, depth: int, tried: int, shortfall: int, is_pv: bool, cutting: bool) -> int:
    """How much shallower to search a late move. `shortfall` is how far its priority is below the first's."""
    reduction = _LOG[min(depth // PLY + 1, 1023)] * _LOG[min(tried + 1, 1023)] * m.tuning.late_reduction >> 10
    reduction += shortfall * m.tuning.shortfall_reduction >> 10
    reduction += m.tuning.cutting_reduction * cutting - m.tuning.pv_relief * is_pv
    threat = threat_at(m, m.side, cell)
    if threat >= FOUR:
        reduction += m.tuning.stalling_reduction if has(m, 1 - m.side, OPEN_FOUR) else m.tuning.four_reduction
    elif threat >= THREE:
        reduction -= m.tuning.three_relief
    return max(0, reduction)


@inline
def _is_past_hope(m: Memory, depth: int, tried: int, shortfall: int, improving: bool) -> bool:
    """Whether to skip all the remaining moves, since enough have been tried or the next looks too unlikely."""
    t = m.tuning
    growth = (t.moves_quadratic * depth // PLY + t.moves_linear) * depth // PLY
    move_limit = (t.moves_base + growth + t.moves_improving * improving) // 16
    return tried >= move_limit or shortfall > t.shortfall_base + t.shortfall_margin * depth // PLY


@inline
def _futility_margin(m: Memory, depth: int, improving: bool) -> int:
    """A score this far above the window is trusted without a search."""
    return m.tuning.futility_base + m.tuning.futility_margin * depth // PLY - m.tuning.improving_margin * improving


@inline
def _razor_margin(m: Memory, depth: int) -> int:
    """A score this far below the window gets only a look for fours."""
    return m.tuning.razor_base + m.tuning.razor_margin * depth * depth // PLY**2


@recursive(int64(MEMORY_TYPE, int64, int64, int64, boolean))
def search(m: Memory, alpha: int, beta: int, depth: int, cutting: bool) -> int:
    """The score for the side to move, or a bound on it outside the window. Meaningless once `stop` is set.

    At height 0 it searches the `root_count` moves that the caller has listed, each with a bonus from `whims`.
    `cutting` says that a cut-off is expected.
    """
    height, side = m.height, m.side
    is_root, is_pv = height == 0, beta - alpha > 1
    m.line_length[height] = 0
    if count_node(m) or not m.empties:
        return 0
    if not is_root:
        score = verdict(m)
        if score or height >= MAX_HEIGHT:
            return score or evaluate(m)
        alpha, beta = max(alpha, -win_in(m, 2)), min(beta, win_in(m, 3))
        if alpha >= beta:
            return alpha
        if has(m, 1 - side, FIVE):
            block = find(m, 1 - side, FIVE)
            if is_banned(m, side, block):
                return -win_in(m, 2)
            m.scores[height] = -m.scores[height - 1]
            place_stone(m, block)
            score = -search(m, -beta, -alpha, depth + m.tuning.block_extension if depth > -PLY else depth, not cutting)
            take_back(m)
            _extend_line(m, block)
            return score

    # Ways to answer without trying any move
    bound, known_depth, known, first = probe(m)
    is_deep_enough = known_depth >= depth or known >= max(beta, DECISIVE)
    if not is_pv and is_deep_enough and bound & (LOWER if known >= beta else UPPER):
        return known
    static = m.scores[height] = evaluate(m)
    defending = has(m, 1 - side, OPEN_FOUR)
    if depth <= 0 and not (defending and depth > -m.tuning.defence_overtime):
        score = _horizon(m, beta, static)
        if not bound and has(m, side, FOUR_PLUS) and static < beta:
            store(m, LOWER if score >= DECISIVE else EXACT, 0, score, NO_CELL)
        return score
    improving = height >= 2 and static > m.scores[height - 2]
    if not is_pv and abs(beta) < DECISIVE:
        guess = known if bound & (LOWER if known > static else UPPER) else static
        if not defending and guess - _futility_margin(m, depth, improving) >= beta:
            return guess
        if guess + _razor_margin(m, depth) <= alpha:
            return _horizon(m, beta, guess)
    if not is_root and not bound and has(m, side, FOUR_PLUS):
        score = quick_fours(m, NO_CELL, _FOURS_AT_HORIZON)
        if score >= beta and score:
            store(m, LOWER, depth, score, NO_CELL)
            return score
    if is_root or first == NO_CELL or not is_empty(m, first) or is_banned(m, side, first):
        first = NO_CELL
        if depth >= 4 * PLY and not is_root:
            depth -= m.tuning.unguided_reduction

    # The table's move comes first, and often saves listing the others
    best, best_move, original_alpha = -INFINITE, NO_CELL, alpha
    listed = m.root_count if is_root else -1
    tried, taken, top = 0, 0, 0
    while True:
        shortfall = 0
        if first != NO_CELL and not tried:
            cell = first
        else:
            if listed < 0:
                listed = _list_moves(m, first)
            if taken == listed:
                break
            cell, priority = take_best(m, taken, listed)
            top = top if taken else priority
            shortfall, taken = 0 if is_root else top - priority, taken + 1
            if not is_root and best > -DECISIVE:
                if _is_past_hope(m, depth, tried, shortfall, improving):
                    break
            elif not is_root and not defending and tried >= _MOVES_BEFORE_GIVING_UP + (depth >> 3):
                best = max(best, -DECISIVE + 1)  # as bad as can be, but not a proved loss
                break
        next_depth = depth - (m.tuning.defence_cost if defending and threat_at(m, side, cell) < FOUR else PLY)
        reduction = _reduction(m, cell, depth, tried, shortfall, is_pv, cutting) if tried else 0
        whim = as_int(m.whims[cell]) if is_root and abs(alpha) < _UNDECIDED else 0
        # Reduced with a null window, then at full depth, then with the full window, for as long as it beats alpha
        place_stone(m, cell)
        score = alpha + 1
        if reduction and next_depth > 0:
            score = whim - search(m, whim - alpha - 1, whim - alpha, max(next_depth - reduction, 0), as_bool(True))
        if score > alpha and (tried or not is_pv):
            score = whim - search(m, whim - alpha - 1, whim - alpha, next_depth, not cutting)
        if is_pv and score > alpha and (not tried or score < beta or is_root):
            whim = as_int(m.whims[cell]) if is_root else 0
            score = -search(m, whim - beta, whim - alpha, next_depth, as_bool(False))
            score += whim if abs(score) < _UNDECIDED else 0
        take_back(m)
        if m.stop[0]:
            return 0
        tried += 1
        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, cell
            if is_pv:
                _extend_line(m, cell)
            if score >= beta:
                break

    if not tried:
        return -win_in(m, 4) if defending else 0
    if best >= beta and not is_root:
        _learn(m, best_move, taken, max(depth, 1))
    if not bound or depth + 2 * PLY >= known_depth or is_pv:
        new_bound = LOWER if best >= beta else EXACT if best > original_alpha else UPPER
        store(m, new_bound, max(depth, 1), best, best_move if best_move != NO_CELL else first)
    return best
