"""Iterative deepening: lists the moves at the root, and searches them one ply deeper at a time."""

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_bool, as_int, copy_into
from griddojo.core.jit import inline, kernel, subroutine
from griddojo_agents.baselines.gomoku.evaluation.evaluator import Evaluator, policy, start
from griddojo_agents.baselines.gomoku.position.board import has, threat_at
from griddojo_agents.baselines.gomoku.position.patterns import FIVE, FOUR, OPEN_FOUR, QUIET
from griddojo_agents.baselines.gomoku.position.tactics import defences
from griddojo_agents.baselines.gomoku.position.workspace import CELL_BITS, CELL_MASK, DECISIVE, STRIDE, WIN, Workspace
from griddojo_agents.baselines.gomoku.search.alpha_beta import INFINITE, PLY, search
from griddojo_agents.baselines.gomoku.search.table import Table

_ASPIRATION_WINDOW = 40


@kernel
def deepen(
    w: Workspace, e: Evaluator, t: Table, mask: Array, max_depth: int, lead: int, line: Array
) -> tuple[int, int, int]:
    """Search the loaded position's moves in the bool `mask`, until `max_depth` or until the workspace says stop.

    Each pass goes `lead` sixteenths of a ply deeper, so that threads do not all search the same nodes.
    Writes the best line's cells to `line`. Returns its length, and the score and depth of the last finished pass.
    """
    start(e, w)
    _list_root_moves(w, e, mask)
    line[0], length, score, finished = _top_move(w) & CELL_MASK, 1, 0, 0
    for depth in range(1, max_depth + 1):
        width = _ASPIRATION_WINDOW if depth > 3 and abs(score) < DECISIVE else 2 * INFINITE
        alpha, beta = max(score - width, -INFINITE), min(score + width, INFINITE)
        while True:
            found = search(w, e, t, alpha, beta, depth * PLY + lead, as_bool(False))
            # Even in an unfinished pass, a move that has beaten the earlier best is the better one.
            if w.pv_length[0]:
                length = as_int(w.pv_length[0])
                copy_into(line, w.pv[0])
                _move_to_front(w, as_int(line[0]))
            if w.stop[0] or alpha < found < beta:
                break
            width *= 3
            if found <= alpha:
                alpha = max(found - width, -INFINITE)
            else:
                beta = min(found + width, INFINITE)
        if w.stop[0]:
            break
        score, finished = found, depth
        if w.root_count == 1 or (abs(score) >= DECISIVE and depth >= min(WIN - abs(score), 12)):
            break
    if threat_at(w, w.side, as_int(line[0])) == FIVE:  # the search plays on after it, and may find the other side's
        return 1, WIN - 1, max(finished, 1)
    return length, score, finished


@inline
def _top_move(w: Workspace) -> int:
    """The root move of the highest priority, as it is listed."""
    top = w.moves[0, 0]
    for move in w.moves[0][: w.root_count]:
        top = max(top, move)
    return as_int(top)


@inline
def _move_to_front(w: Workspace, cell: int) -> None:
    """Put a root move before all the others."""
    moves, top = w.moves[0][: w.root_count], max(0, _top_move(w) >> CELL_BITS)
    for index in range(len(moves)):
        if moves[index] & CELL_MASK == cell:
            moves[index] = top + 1 << CELL_BITS | cell


@subroutine
def _list_root_moves(w: Workspace, e: Evaluator, mask: Array) -> None:
    """List the offered moves of the most urgent kind that has any."""
    side, other, listed = w.side, 1 - w.side, 0
    stoppers = defences(w)
    for urgency in range(6):
        for action in range(len(mask)):
            row, col = divmod(action, w.size)
            cell = row * STRIDE + col
            own, others = threat_at(w, side, cell), threat_at(w, other, cell)
            if urgency < 2:
                wanted = (own if urgency == 0 else others) == FIVE
            elif urgency == 2:
                wanted = has(w, other, OPEN_FOUR) and (own >= FOUR or cell in stoppers)
            elif urgency == 3:
                wanted = max(own, others) >= QUIET
            else:
                wanted = urgency == 5 or max(abs(row - w.size // 2), abs(col - w.size // 2)) <= 1
            if wanted and mask[action]:
                w.moves[0, listed] = policy(e, w, cell) << CELL_BITS | cell
                listed += 1
        if listed:
            break
    w.root_count = listed
