"""What the search asks of an *evaluator*, which kernels call `e`: a NumPy record, with a module of five functions.

The record's type picks the module when a kernel is compiled. So each evaluator gets a copy of the one search, and pays
nothing for the others.

| `start(e, w)` | a position has been loaded |
| `after_move(e, w)`, `after_undo(e, w)` | a stone has been placed, or taken back |
| `value(e, w)` | the score for the side to move |
| `policy(e, w, cell)` | the prior of a move |

A run of fours asks for no value, and so may place stones and take them back without telling the evaluator.
"""

from typing import Any, TypeAlias

import numba

from griddojo.core.jit import by_type
from griddojo.gomoku.rules import N_IN_ROW, line_length
from griddojo_agents.baselines.gomoku.evaluation import classic, network
from griddojo_agents.baselines.gomoku.evaluation.weights import Weights, shipped_weights
from griddojo_agents.baselines.gomoku.position.workspace import Tuning

Evaluator: TypeAlias = Any

start, after_move, after_undo, value, policy = (
    by_type({numba.from_dtype(kind.EVALUATOR): getattr(kind, name) for kind in (classic, network)})
    for name in ("start", "after_move", "after_undo", "value", "policy")
)


def new_evaluator(weights: Weights, rule: int) -> tuple[Evaluator, Tuning]:
    """An evaluator for this `rule_code`, and the search's margins for it. `network` knows only five in a row."""
    if isinstance(weights, classic.Weights):
        return classic.new_evaluator(weights, rule), Tuning()
    if line_length(rule) < N_IN_ROW:
        return new_evaluator(shipped_weights("classic"), rule)
    return network.new_evaluator(weights, rule), network.TUNING
