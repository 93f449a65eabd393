"""Principal-variation search. Depths are in sixteenths of a ply, so that reductions can be gradual."""

import numpy as np

from griddojo.core.intrinsics import as_bool, as_int, lowest_bit
from griddojo.core.jit import inline, kernel, subroutine
from griddojo_agents.baselines.gomoku.evaluation.callback import function_score
from griddojo_agents.baselines.gomoku.evaluation.evaluator import Evaluator, after_move, after_undo, policy, value
from griddojo_agents.baselines.gomoku.position.board import (
    find,
    has,
    is_empty,
    is_forbidden_to,
    place_stone,
    scan,
    scan_starts,
    take_back,
    threat_at,
)
from griddojo_agents.baselines.gomoku.position.patterns import FIVE, FOUR, FOUR_PLUS, OPEN_FOUR, QUIET, THREE, TWO
from griddojo_agents.baselines.gomoku.position.tactics import (
    MAX_HEIGHT,
    add_move,
    count_node,
    defences,
    quick_vcf,
    static_outcome,
    take_best,
    win_in,
)
from griddojo_agents.baselines.gomoku.position.workspace import (
    CELL_MASK,
    DECISIVE,
    NO_CELL,
    WIN,
    Workspace,
)
from griddojo_agents.baselines.gomoku.search.table import EXACT, LOWER, UPPER, Table, probe, store

PLY = 16
INFINITE = WIN + 1

_UNDECIDED = DECISIVE - 1000  # noise is added only below this, so that it never makes or spoils a win
_MAX_HISTORY = 8192
_FOURS_AT_HORIZON = 8
_MOVES_BEFORE_GIVING_UP = 16  # when all tried so far lose
_LOG = np.round(16 * np.log(np.arange(1024).clip(1))).astype(np.int64)


@subroutine
def _evaluate(w: Workspace, e: Evaluator) -> int:
    return function_score(w) if w.evaluation_address else value(e, w)


@inline
def _play(w: Workspace, e: Evaluator, cell: int) -> None:
    place_stone(w, cell)
    after_move(e, w)


@inline
def _undo(w: Workspace, e: Evaluator) -> None:
    take_back(w)
    after_undo(e, w)


@inline
def _priority(w: Workspace, e: Evaluator, cell: int) -> int:
    side = w.side & 1
    counter_move_bonus = w.tuning.counter_move_bonus if w.counter_moves[side, w.played[w.height + 1]] == cell else 0
    return policy(e, w, cell) + (w.history[side, cell & CELL_MASK] * w.tuning.history_weight >> 8) + counter_move_bonus


@subroutine
def _list_moves(w: Workspace, e: Evaluator, skipped: int) -> int:
    """List the moves worth trying, but for `skipped`. Against an open three, only defences and fours are."""
    side, listed = w.side, 0
    defending = has(w, 1 - side, OPEN_FOUR)
    if defending:
        for cell in defences(w):
            if cell != NO_CELL and cell != skipped and threat_at(w, side, cell) < FOUR:
                listed = add_move(w, listed, cell, _priority(w, e, cell))
    for start in scan_starts(w):
        cells = scan(w, side, start, FOUR) if defending else scan(w, side, start, QUIET) | scan(w, 1 - side, start, TWO)
        while cells:
            cell = start + lowest_bit(cells)
            cells &= cells - 1
            if cell != skipped:
                listed = add_move(w, listed, cell, _priority(w, e, cell))
    return listed


@inline
def _quiescence(w: Workspace, beta: int, score: int) -> int:
    """The evaluation `score`, unless the side to move wins by fours."""
    if score < beta and has(w, w.side, FOUR_PLUS):
        return quick_vcf(w, NO_CELL, _FOURS_AT_HORIZON) or score
    return score


@inline
def _extend_pv(w: Workspace, cell: int) -> None:
    """The best line from here is `cell`, and then the best line from there."""
    height = w.height
    length = w.pv_length[height + 1]
    w.pv[height, 0], w.pv_length[height] = cell, length + 1
    for ply in range(length):
        w.pv[height, ply + 1] = w.pv[height + 1, ply]


@inline
def _update_history(w: Workspace, cell: int, change: int) -> None:
    history = w.history[w.side & 1]
    history[cell] += change - history[cell] * abs(change) // _MAX_HISTORY


@subroutine
def _record_cutoff(w: Workspace, best: int, taken: int, depth: int) -> None:
    """Favour a move that caused a cut-off over those that were tried before it."""
    bonus = min(2000, depth * depth // 16 + 4 * depth)
    if threat_at(w, w.side, best) < FOUR:
        w.counter_moves[w.side & 1, w.played[w.height + 1]] = best
    _update_history(w, best, bonus)
    for index in range(taken):
        cell = w.moves[w.height, index] & CELL_MASK
        if cell != best:
            _update_history(w, cell, -bonus)


@inline
def _reduction(
    w: Workspace, cell: int, depth: int, tried: int, priority_gap: int, is_pv: bool, is_cut_node: bool
) -> int:
    """How much shallower to search a late move. `priority_gap` is how far its priority is below the first's."""
    reduction = _LOG[min(depth // PLY + 1, 1023)] * _LOG[min(tried + 1, 1023)] * w.tuning.late_reduction >> 10
    reduction += priority_gap * w.tuning.priority_gap_reduction >> 10
    reduction += w.tuning.cut_node_reduction * is_cut_node - w.tuning.pv_extension * is_pv
    threat = threat_at(w, w.side, cell)
    if threat >= FOUR:
        reduction += w.tuning.counter_four_reduction if has(w, 1 - w.side, OPEN_FOUR) else w.tuning.four_reduction
    elif threat >= THREE:
        reduction -= w.tuning.three_extension
    return max(0, reduction)


@inline
def _prunes_late_moves(w: Workspace, depth: int, tried: int, priority_gap: int, improving: bool) -> bool:
    """Whether to skip all the remaining moves, since enough have been tried or the next looks too unlikely."""
    t = w.tuning
    growth = (t.moves_quadratic * depth // PLY + t.moves_linear) * depth // PLY
    move_limit = (t.moves_base + growth + t.moves_improving * improving) // 16
    return tried >= move_limit or priority_gap > t.priority_gap_base + t.priority_gap_margin * depth // PLY


@inline
def _futility_margin(w: Workspace, depth: int, improving: bool) -> int:
    """A score this far above the window is trusted without a search."""
    return w.tuning.futility_base + w.tuning.futility_margin * depth // PLY - w.tuning.improving_margin * improving


@inline
def _razor_margin(w: Workspace, depth: int) -> int:
    """A score this far below the window gets only a look for fours."""
    return w.tuning.razor_base + w.tuning.razor_margin * depth * depth // PLY**2


@kernel
def search(w: Workspace, e: Evaluator, t: Table, alpha: int, beta: int, depth: int, is_cut_node: bool) -> int:
    """The score for the side to move, or a bound on it outside the window. Meaningless once `stop` is set.

    At height 0 it searches the `root_count` moves that the caller has listed, each with a bonus from `root_noise`.
    `is_cut_node` says that a cut-off is expected. No argument may be a constant, which would compile another copy.
    """
    height, side = w.height, w.side
    is_root, is_pv = height == 0, beta - alpha > 1
    w.pv_length[height] = 0
    if count_node(w) or not w.empties:
        return 0
    if not is_root:
        score = static_outcome(w)
        if score or height >= MAX_HEIGHT:
            return score or _evaluate(w, e)
        alpha, beta = max(alpha, -win_in(w, 2)), min(beta, win_in(w, 3))
        if alpha >= beta:
            return alpha
        if has(w, 1 - side, FIVE):
            block = find(w, 1 - side, FIVE)
            if is_forbidden_to(w, side, block):
                return -win_in(w, 2)
            w.scores[height] = -w.scores[height - 1]
            _play(w, e, block)
            score = -search(
                w, e, t, -beta, -alpha, depth + w.tuning.block_extension if depth > -PLY else depth, not is_cut_node
            )
            _undo(w, e)
            _extend_pv(w, block)
            return score

    # Ways to answer without trying any move
    bound, known_depth, known, first = probe(w, t)
    is_deep_enough = known_depth >= depth or known >= max(beta, DECISIVE)
    if not is_pv and is_deep_enough and bound & (LOWER if known >= beta else UPPER):
        return known
    static = w.scores[height] = _evaluate(w, e)
    defending = has(w, 1 - side, OPEN_FOUR)
    if depth <= 0 and not (defending and depth > -w.tuning.defence_extension):
        score = _quiescence(w, beta, static)
        if not bound and has(w, side, FOUR_PLUS) and static < beta:
            store(w, t, LOWER if score >= DECISIVE else EXACT, 0, score, NO_CELL)
        return score
    improving = height >= 2 and static > w.scores[height - 2]
    if not is_pv and abs(beta) < DECISIVE:
        guess = known if bound & (LOWER if known > static else UPPER) else static
        if not defending and guess - _futility_margin(w, depth, improving) >= beta:
            return guess
        if guess + _razor_margin(w, depth) <= alpha:
            return _quiescence(w, beta, guess)
    if not is_root and not bound and has(w, side, FOUR_PLUS):
        score = quick_vcf(w, NO_CELL, _FOURS_AT_HORIZON)
        if score >= beta and score:
            store(w, t, LOWER, depth, score, NO_CELL)
            return score
    if is_root or first == NO_CELL or not is_empty(w, first) or is_forbidden_to(w, side, first):
        first = NO_CELL
        if depth >= 4 * PLY and not is_root:
            depth -= w.tuning.no_table_move_reduction

    # The table's move comes first, and often saves listing the others
    best, best_move, original_alpha = -INFINITE, NO_CELL, alpha
    listed = w.root_count if is_root else -1
    tried, taken, top = 0, 0, 0
    while True:
        priority_gap = 0
        if first != NO_CELL and not tried:
            cell = first
        else:
            if listed < 0:
                listed = _list_moves(w, e, first)
            if taken == listed:
                break
            cell, priority = take_best(w, taken, listed)
            top = top if taken else priority
            priority_gap, taken = 0 if is_root else top - priority, taken + 1
            if not is_root and best > -DECISIVE:
                if _prunes_late_moves(w, depth, tried, priority_gap, improving):
                    break
            elif not is_root and not defending and tried >= _MOVES_BEFORE_GIVING_UP + (depth >> 3):
                best = max(best, -DECISIVE + 1)  # as bad as can be, but not a proved loss
                break
        next_depth = depth - (w.tuning.defence_cost if defending and threat_at(w, side, cell) < FOUR else PLY)
        reduction = _reduction(w, cell, depth, tried, priority_gap, is_pv, is_cut_node) if tried else 0
        noise = as_int(w.root_noise[cell]) if is_root and abs(alpha) < _UNDECIDED else 0
        # Reduced with a null window, then at full depth, then with the full window, for as long as it beats alpha
        _play(w, e, cell)
        score = alpha + 1
        if reduction and next_depth > 0:
            score = noise - search(
                w, e, t, noise - alpha - 1, noise - alpha, max(next_depth - reduction, 0), as_bool(True)
            )
        if score > alpha and (tried or not is_pv):
            score = noise - search(w, e, t, noise - alpha - 1, noise - alpha, next_depth, not is_cut_node)
        if is_pv and score > alpha and (not tried or score < beta or is_root):
            noise = as_int(w.root_noise[cell]) if is_root else 0
            score = -search(w, e, t, noise - beta, noise - alpha, next_depth, as_bool(False))
            score += noise if abs(score) < _UNDECIDED else 0
        _undo(w, e)
        if w.stop[0]:
            return 0
        tried += 1
        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, cell
            if is_pv:
                _extend_pv(w, cell)
            if score >= beta:
                break

    if not tried:
        return -win_in(w, 4) if defending else 0
    if best >= beta and not is_root:
        _record_cutoff(w, best_move, taken, max(depth, 1))
    if not bound or depth + 2 * PLY >= known_depth or is_pv:
        new_bound = LOWER if best >= beta else EXACT if best > original_alpha else UPPER
        store(w, t, new_bound, max(depth, 1), best, best_move if best_move != NO_CELL else first)
    return best
