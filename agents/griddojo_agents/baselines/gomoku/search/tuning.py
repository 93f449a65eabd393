"""The search's margins and reductions. Depths are in sixteenths of a ply, and margins in points of score.

The defaults come from `scripts/fitting/tune_search.py`. The levels play by them, so a change is a new level.
"""

from typing import NamedTuple


class Tuning(NamedTuple):
    """The numbers that steer the search. An extension is taken off a late move's reduction, or added to a depth."""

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
