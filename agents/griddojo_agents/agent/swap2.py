"""Swap2, the opening of tournament Gomoku, as far as it concerns agents.

The opener places three stones: Black, White, Black. The other player takes Black, takes White, or places a White and a
Black stone and lets the opener choose a colour. White then moves. An agent takes part through `CanSwap2`.
"""

from collections.abc import Sequence, Sized
from typing import Any

from griddojo import InputError
from griddojo.core.agent_calls import offers
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.base import CanSwap2
from griddojo_agents.agent.baselines import load_part

#: A colour to take, or actions to place.
Reply = str | tuple[int, ...]

#: By the number of stones on the board, how many may be placed.
PLACEMENTS = {0: 3, 3: 2, 5: 0}


def own_reply(agent: Any, game: TwoSidedGame, moves: Sequence[int]) -> Reply | None:
    """The agent's checked reply, if it gives one."""
    if not offers(agent, CanSwap2) or (reply := agent.swap2(list(moves))) is None:
        return None
    count, is_colour = PLACEMENTS[len(moves)], isinstance(reply, str)
    if is_colour and moves and reply in game.side_names:
        return str(reply)
    if is_colour or not count or not isinstance(reply, Sized) or len(reply) != count:
        wanted = [f"{count} actions"] * bool(count) + [repr(name) for name in game.side_names if moves]
        raise InputError(
            "After {stones} stones, swap2 must return {wanted}, not {reply!r}.",
            stones=len(moves),
            wanted=" or ".join(wanted),
            reply=reply,
        )
    game.checked_start({"moves": [*moves, *reply]}, game.rules())
    return tuple(map(int, reply))


def stand_in_reply(game: TwoSidedGame, moves: Sequence[int], seed: int) -> Reply:
    """The reply of our engine, at a fixed number of nodes."""
    return load_part(game.name, "swap2_stand_in")(game, moves, seed)
