"""Turns a played episode into a replay."""

import itertools
from collections.abc import Sequence

import numpy as np

from griddojo.core.state import State
from griddojo.core.stepping import IS_ILLEGAL, RESIGN
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, WHITE
from griddojo_agents.episodes.playing import Played
from griddojo_agents.replays import Replay


def replay_of(played: Played, row: int) -> Replay:
    """`played` has at least the detail "moves". Illegal actions changed nothing, and are left out."""
    label, first, last, steps = played.label, played.first[row], played.last[row], played.steps[row]
    legal = np.flatnonzero(~steps["flags"][1:, IS_ILLEGAL]) + 1
    illegal = int(played.results["illegal_actions"][row])
    note = f"{label} made {illegal:,} illegal action{'s' * (illegal > 1)}." if illegal else ""
    note = f"{label} forfeited." if steps["action"][-1] == RESIGN else note
    info = {"episode": int(played.lot.numbers[row]), "seed": played.lot.seeds[row]}
    if not isinstance(first.game, Gomoku):
        return Replay.of(first, steps["action"][legal].tolist(), players=(label,), note=note, info=info)

    # After a step, `last` is the opponent's reply, or the agent's own move if there was none.
    moves = [move for step in legal for move in dict.fromkeys([int(steps["action"][step]), int(steps["last"][step])])]
    players = (label, played.opponents[row] if played.opponents else label)[:: int(first.position.seat[0]) or 1]
    details = {"players": players, "winner": int(last.position.winner[0]) or None, "note": note, "info": info}
    start = played.lot.starts[row] if played.lot.starts else None
    if start is not None and "board" in start:
        return Replay.of(first, moves, **details)
    given = [] if start is None else list(start["moves"])
    opening = first.game.opening if start is None else len(given)
    return Replay.of_moves(first.game, [*moves_to(first, given), *moves], opening=opening, **details)


def moves_to(state: State, known: Sequence[int] = ()) -> list[int]:
    """Moves that lead to a Gomoku position and begin with `known`. A dealt opening has no order but its last."""
    board, last = state.position.board[0], state.position.last[0]
    black, white = (
        sorted(set(np.flatnonzero(board == colour).tolist()) - set(known), key=lambda cell: (cell == last, cell))
        for colour in (BLACK, WHITE)
    )
    turns = itertools.zip_longest(*((white, black) if len(known) % 2 else (black, white)))
    return [*known, *(cell for turn in turns for cell in turn if cell is not None)]
