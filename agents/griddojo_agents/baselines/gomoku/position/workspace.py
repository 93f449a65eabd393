"""The position and the state of a search, as one NumPy record: the *workspace*, which kernels call `w`.

With one record, kernels pass a single pointer, and every array has a size that is known at compile time.
In it a cell is `row * STRIDE + col`, a *side* is 0 for Black and 1 for White, and the *height* of a position is
the number of stones that the search has placed to reach it.
"""

from typing import Any, NamedTuple, TypeAlias

import numba
import numpy as np

from griddojo.core.arrays import aligned_record
from griddojo.gomoku.rules import MAX_SIZE, RENJU
from griddojo_agents.baselines.gomoku.position.patterns import (
    MAX_KEYS,
    MAX_REACH,
    info_table,
    pattern_table,
    reach,
)

STRIDE = 32
CELLS = STRIDE * (MAX_SIZE + 1)
CELL_BITS = 10  # a listed move is `priority << CELL_BITS | cell`
CELL_MASK = (1 << CELL_BITS) - 1
NO_CELL = CELLS - 1
MAX_PLY = 256
UNLIMITED = 2**62

WIN = 30000  # less the height at which the five is played, this is the score of a win
DECISIVE = WIN - 2 * MAX_PLY  # every win scores at least this

_MAX_CHANGES = 8 * MAX_REACH + 1  # the cells whose patterns one stone can change


class Tuning(NamedTuple):
    """The search's margins, in points of score, and its reductions, in sixteenths of a ply.

    An extension is taken off a late move's reduction, or added to a depth. `scripts/fitting/tune_search.py` tunes them.
    The frozen levels play by the defaults.
    """

    counter_move_bonus: int = 69  # priority for the move that last refuted the same move
    history_weight: int = 14  # in 256ths
    late_reduction: int = 47  # times the logarithms of depth and move number
    priority_gap_reduction: int = 27  # for each 1,024 of priority below the first move's
    cut_node_reduction: int = 31
    pv_extension: int = 11
    counter_four_reduction: int = 16  # for a four played against an open three
    four_reduction: int = 3
    three_extension: int = 11
    block_extension: int = 8
    defence_extension: int = 16  # how far past the horizon open threes are still answered
    futility_margin: int = 84  # for each ply
    improving_margin: int = 15
    futility_base: int = 14
    razor_base: int = 249
    razor_margin: int = 48  # for each ply squared
    no_table_move_reduction: int = 18  # where the table has no move
    moves_base: int = 19  # these four, in sixteenths, limit the number of moves
    moves_quadratic: int = 7
    moves_linear: int = 25
    moves_improving: int = 17
    priority_gap_base: int = 600  # moves this far below the first's priority are skipped
    priority_gap_margin: int = 186  # for each ply
    defence_cost: int = 1  # the depth that answering an open three takes


WORKSPACE = np.dtype(
    [
        # Fixed for a rule: see `patterns.py`
        ("patterns", "u1", MAX_KEYS),
        ("info_of_shape", "u2", (2, 1 << 16)),
        ("size", "i8"),
        ("rule", "i8"),
        ("reach", "i8"),
        # The position
        ("grid", "i1", MAX_SIZE**2),  # as the rules want it
        ("lines", "i8", (4, 64)),
        ("shapes", "u4", CELLS),  # Black's in the low half
        ("info", "u2", (2, CELLS)),
        ("side", "i8"),
        ("hash", "i8"),
        ("empties", "i8"),
        # One entry for each stone placed since `load`
        ("height", "u2"),
        ("threat_counts", "i8", (MAX_PLY + 1, 2)),
        ("played", "u2", MAX_PLY + 2),  # the move that reached height h is at h + 1
        ("change_counts", "u1", MAX_PLY),
        ("change_cells", "u2", (MAX_PLY, _MAX_CHANGES)),
        ("change_shapes", "u4", (MAX_PLY, _MAX_CHANGES)),
        ("change_infos", "u2", (MAX_PLY, _MAX_CHANGES, 4)),  # both sides' old infos, then the new
        # The searches
        ("stop", "u1", 1),
        ("nodes", "i8"),
        ("node_limit", "i8"),
        ("moves", "i4", (MAX_PLY, MAX_SIZE**2)),
        ("scores", "i4", MAX_PLY),
        ("pv", "u2", (MAX_PLY, MAX_PLY)),
        ("pv_length", "u2", MAX_PLY + 1),
        ("history", "i2", (2, CELLS)),
        ("counter_moves", "u2", (2, CELLS)),
        ("root_noise", "i2", CELLS),
        ("root_count", "i8"),
        ("tuning", [(name, "i8") for name in Tuning._fields]),
        # A function that replaces the evaluator's value: see `evaluation/callback.py`
        ("evaluation_address", "i8"),
        ("evaluation_failed", "i8"),
        ("refused_value", "f8"),
        # The prover's proof and disproof number for each of `moves`
        ("proof_numbers", "u2", (MAX_PLY, MAX_SIZE**2, 2)),
    ],
    align=True,
)
WORKSPACE_TYPE = numba.from_dtype(WORKSPACE)
Workspace: TypeAlias = Any


def new_workspace(size: int, rule: int) -> Workspace:
    """A workspace for this board and `rule_code`."""
    w = aligned_record(WORKSPACE)
    w["size"], w["rule"], w["reach"] = size, rule, reach(rule)
    w["patterns"][: len(pattern_table(rule))] = pattern_table(rule)
    w["info_of_shape"][:] = info_table(rule == RENJU), info_table(False)
    w["tuning"] = tuple(Tuning())
    return w


def action_of(cell: int, size: int) -> int:
    """The env's action for a cell of the workspace."""
    return int(cell) // STRIDE * size + int(cell) % STRIDE
