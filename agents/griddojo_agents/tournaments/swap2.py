"""The Swap2 opening of a tournament's game."""

from collections.abc import Sequence

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.swap2 import stand_in_reply
from griddojo_agents.episodes.guarded import GuardedPlayer

#: The entry of a replay's `info` that has the colour with which the opener went on.
OPENERS_COLOUR = "swap2_opener"


def negotiate(game: TwoSidedGame, players: Sequence[GuardedPlayer], seed: int) -> tuple[list[int], bool]:
    """The stones, and whether the opener, who is the first player, has the second colour.

    A player that fails gets the stand-in's replies, and then resigns at its first move.
    """
    moves: list[int] = []
    for turn in (0, 1, 0):
        reply = players[turn].swap2(moves) or stand_in_reply(game, moves, seed + len(moves))
        if isinstance(reply, str):
            break
        moves += reply
    return moves, reply != game.side_names[turn]
