"""The transposition table, which kernels call `t`. An entry is one int64, so threads can share it without a lock.

From the top, an entry has check bits, a score of 16 bits, a depth of 10, a bound of 2 and a move of 10.
"""

from typing import Any, TypeAlias

import numpy as np

from griddojo.core.intrinsics import as_int
from griddojo.core.jit import inline
from griddojo_agents.baselines.gomoku.position.board import position_key
from griddojo_agents.baselines.gomoku.position.workspace import DECISIVE, NO_CELL, Workspace

MAX_ENTRIES = 1 << 22
LOWER, UPPER, EXACT = 1, 2, 3  # EXACT is both bounds, and a missing entry has neither

_DEEPEST, _CHECK_SHIFT = 1023, 38
_TABLE = np.dtype([("mask", "i8"), ("entries", "i8", MAX_ENTRIES)])  # only the entries up to `mask` are used
Table: TypeAlias = Any


def new_table() -> Table:
    """An empty table, which takes memory only as it is used."""
    return np.zeros(1, _TABLE)[0]


def clear_table(t: Table) -> None:
    """Empty the table, and shrink it to one entry."""
    t["entries"][: t["mask"] + 1] = t["mask"] = 0


@inline
def probe(w: Workspace, t: Table) -> tuple[int, int, int, int]:
    """This position's bound, depth, score and move."""
    key = position_key(w)
    entry = t.entries[np.uint64(key & t.mask)]
    if (entry ^ key) >> _CHECK_SHIFT or not entry:
        return 0, 0, 0, NO_CELL
    score = _shifted(as_int(np.int16(entry >> 22)), -as_int(w.height))
    return entry >> 10 & 3, entry >> 12 & _DEEPEST, score, entry & 1023


@inline
def store(w: Workspace, t: Table, bound: int, depth: int, score: int, move: int) -> None:
    """Store what is known of this position, over whatever was in its place."""
    key = position_key(w)
    facts = (_shifted(score, as_int(w.height)) & 0xFFFF) << 22 | min(depth, _DEEPEST) << 12 | bound << 10 | move
    t.entries[np.uint64(key & t.mask)] = key >> _CHECK_SHIFT << _CHECK_SHIFT | facts


@inline
def _shifted(score: int, plies: int) -> int:
    """Wins are stored as counted from the position itself, not from the root."""
    return score + plies if score >= DECISIVE else score - plies if score <= -DECISIVE else score
