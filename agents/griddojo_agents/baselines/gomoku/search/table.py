"""The transposition table. An entry is one int64: check bits, score 16, depth 10, bound 2 and move 10."""

import numpy as np

from griddojo.core.intrinsics import as_int
from griddojo.core.jit import inline
from griddojo_agents.baselines.gomoku.position.board import position_key
from griddojo_agents.baselines.gomoku.position.workspace import DECISIVE, NO_CELL, Workspace

# Bounds. EXACT is both, and a missing entry has neither.
LOWER, UPPER, EXACT = 1, 2, 3
MAX_DEPTH = 1023

_CHECK_SHIFT = 38


@inline
def probe(w: Workspace) -> tuple[int, int, int, int]:
    """This position's bound, depth, score and move."""
    key = position_key(w)
    entry = w.table[np.uint64(key & w.table_mask)]
    if (entry ^ key) >> _CHECK_SHIFT or not entry:
        return 0, 0, 0, NO_CELL
    return (
        entry >> 10 & 3,
        entry >> 12 & MAX_DEPTH,
        _shifted(as_int(np.int16(entry >> 22)), -as_int(w.height)),
        entry & 1023,
    )


@inline
def store(w: Workspace, bound: int, depth: int, score: int, move: int) -> None:
    """Store what is known of this position, over whatever was in its place."""
    key = position_key(w)
    facts = (_shifted(score, as_int(w.height)) & 0xFFFF) << 22 | min(depth, MAX_DEPTH) << 12 | bound << 10 | move
    w.table[np.uint64(key & w.table_mask)] = key >> _CHECK_SHIFT << _CHECK_SHIFT | facts


@inline
def _shifted(score: int, plies: int) -> int:
    """Wins are stored as counted from the position itself, not from the root."""
    return score + plies if score >= DECISIVE else score - plies if score <= -DECISIVE else score
