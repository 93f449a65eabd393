"""What a review says about one move."""

import dataclasses
import math
from typing import Any

from griddojo_agents.agent.grader import Move


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReviewedMove:
    """One move of a game, with its grade. A Lianliankan move is a pair, and its `action` is the second click."""

    move: int  # its number in the game, from 1
    action: int
    best: tuple[int, ...]  # the last action of each of `best_moves`. `action` is among them if the verdict is "best"
    loss: float
    exact: bool  # whether the loss is proved
    verdict: str  # "best", "good", "inaccuracy", "mistake" or "blunder"
    index: int  # how many of the replay's actions were played before it began: its position's place in `states()`
    side: int  # 1 or -1, or 0 in a game for one
    actions: Move  # all the actions that make it
    best_moves: tuple[Move, ...]
    #: The position's value to the mover: the moves from the goal, 1 if the board can be cleared and else 0, or the
    #: expected score.
    before: float
    after: float
    #: A proved win that the mover had, and that is no longer proved after the move, as both sides' actions.
    missed_win: tuple[int, ...] = ()
    #: A proved win that the move gives to the other side, beginning with that side's reply.
    allowed_win: tuple[int, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """The fields as a dict for `json.dumps`. A value that is not known is None."""
        return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in vars(self).items()}
