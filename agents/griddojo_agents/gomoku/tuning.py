"""The search's margins and reductions. Depths are in sixteenths of a ply, and margins in points of score.

The defaults come from `scripts/tune_search.py`. The levels play by them, so a change is a new level.
"""

from typing import NamedTuple


class Tuning(NamedTuple):
    reply_bonus: int = 100  # priority for the move that last refuted the same move
    history_weight: int = 12  # in 256ths
    late_reduction: int = 24  # times the logarithms of depth and move number
    shortfall_reduction: int = 16  # for each 1,024 of priority below the first move's
    cutting_reduction: int = 12
    pv_relief: int = 12
    stalling_reduction: int = 16  # for a four played against an open three
    four_reduction: int = 0
    three_relief: int = 4
    block_extension: int = 4
    defence_overtime: int = 0  # how far past the horizon open threes are still answered
    futility_margin: int = 60  # for each ply
    improving_margin: int = 30
    futility_base: int = 40
    razor_base: int = 200
    razor_margin: int = 40  # for each ply squared
    unguided_reduction: int = 12  # where the table has no move
    moves_base: int = 48  # these four, in sixteenths, limit the number of moves
    moves_quadratic: int = 6
    moves_linear: int = 16
    moves_improving: int = 16
    shortfall_base: int = 500  # moves this far below the first's priority are skipped
    shortfall_margin: int = 90  # for each ply
    defence_cost: int = 10  # the depth that answering an open three takes
