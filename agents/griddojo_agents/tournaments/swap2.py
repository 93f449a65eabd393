"""The Swap2 opening of a tournament's game, and what its replay says of that."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.swap2 import stand_in_reply
from griddojo_agents.episodes.guarded import GuardedPlayer
from griddojo_agents.replays import Replay

#: The entry of a replay's `info` that has the colour with which the opener went on.
OPENERS_COLOUR = "swap2_opener"
#: The entry that lists the colours of the players for whom our engine answered.
STAND_INS = "swap2_stand_ins"


class Opening(NamedTuple):
    moves: list[int]
    is_swapped: bool  # whether the opener has the second colour
    stood_in: list[bool]  # for each colour, whether our engine answered for its player


def negotiate(game: TwoSidedGame, players: Sequence[GuardedPlayer], seed: int) -> Opening:
    """The first of `players` opens. One that fails gets the stand-in's replies, and then resigns at its first move."""
    moves: list[int] = []
    stood_in = [False, False]
    for turn in (0, 1, 0):
        if (reply := players[turn].swap2(moves)) is None:
            reply, stood_in[turn] = stand_in_reply(game, moves, seed + len(moves)), True
        if isinstance(reply, str):
            break
        moves += reply
    is_swapped = reply != game.side_names[turn]
    return Opening(moves, is_swapped, stood_in[::-1] if is_swapped else stood_in)


def with_stand_ins(replay: Replay, stood_in: Sequence[bool]) -> Replay:
    """The replay, saying for which colours our engine answered: in its `info`, and in a comment on the opening."""
    assert isinstance(replay.game, TwoSidedGame)
    sides = [side for side in (0, 1) if stood_in[side]]
    comment = f"griddojo's engine stood in for {' and '.join(replay.players[side] for side in sides)} in Swap2."
    return dataclasses.replace(
        replay,
        info={**replay.info, STAND_INS: [replay.game.side_names[side] for side in sides]},
        comments={replay.opening: comment, **replay.comments} if sides else replay.comments,
    )
