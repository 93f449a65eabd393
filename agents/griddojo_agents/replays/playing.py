"""Plays the moves of a replay, which unlike an env's actions may be passes and fouls."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.core.errors import Message, check_int, check_names
from griddojo.core.game import Game
from griddojo.core.notation import name_move
from griddojo.core.planning import next_state
from griddojo.core.state import State, clone
from griddojo.core.stepping import Episodes
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.files.records import PASS

#: A position as `reset(options=...)` takes it, and what else it needs, such as the reshuffles left.
Setup = Mapping[str, Any]


def play_action(state: State, action: Any, number: int) -> State:
    """The state after a legal action. The error for any other calls it move `number`."""
    game = state.game
    action = check_int(name_move(number), action, 0, game.num_actions - 1)
    if not state.terminated[0]:
        with suppress(InputError):
            return next_state(state, [action]).state
    raise game.notation.illegal_move(state.position, action, number, is_over=state.terminated[0])


def play_move(state: State, move: Any, number: int) -> State:
    """The state after a legal action, or in a game that has them, after `PASS` or a foul."""
    game = state.game
    if check_int(name_move(number), move, PASS, game.num_actions - 1) == PASS:
        if state.terminated[0]:
            raise InputError("Move {number} is a pass, after the end of the game.", number=number)
        fault = InputError(
            "Move {number} is a pass, which {game} does not have.", number=number, game=Message(game.title())
        )
    else:
        try:
            return play_action(state, move, number)
        except InputError as error:
            fault = error
    if not isinstance(game, TwoSidedGame) or state.terminated[0]:
        raise fault
    if (position := game.recorded_move(state.position, int(move))) is None:
        raise fault
    position, episodes = clone(position), clone(state.episodes)
    episodes.steps[:] += 1
    episodes.status[:] = game.survey(position)
    return State.unchecked(game, position, episodes)


def setup_of(state: State) -> Setup:
    """What `set_up` needs to make this state's board again. A game of two sides needs nothing for its very start."""
    game, position = state.game, state.position
    if isinstance(game, TwoSidedGame) and game.opening_moves(position) == []:
        return {}
    names = [name for name in (*game.start_keys, *game.dealing_fields) if name in position._fields]
    return {name: (state.board if name == "board" else getattr(position, name))[0].tolist() for name in names}


def set_up(game: Game, setup: Setup, steps: int = 0) -> State:
    """The state of one board in this position, which is checked."""
    if not setup and game.two_sided:
        setup = {"moves": []}
    check_names("entry of a position", setup, [*game.start_keys, *game.dealing_fields])
    options = {key: value for key, value in setup.items() if key in game.start_keys}
    if not options:
        raise InputError('A position needs a "board".')
    position = game.start(options, game.rules(**{key: setup[key] for key in setup.keys() - options}))
    episodes = Episodes(np.zeros(1, np.uint64), np.full(1, steps, np.int32), np.zeros(1, np.int8))
    return State.unchecked(game, position, episodes)


def reshuffled(ours: State, board: Any, number: int) -> State:
    """The state with the board that is stored for a reshuffle.

    That is used so that a replay does not depend on how any release draws its random numbers.
    """
    if board is None:
        raise InputError("Move {number} is a reshuffle, but the board that it gave is not stored.", number=number)
    try:
        stored = set_up(ours.game, {**setup_of(ours), "board": board}, number)
    except InputError as error:
        raise InputError(
            "Move {number} is a reshuffle, and the board stored for it is wrong. {cause}", number=number, cause=error
        ) from None
    first, second = ours.position.board[0], stored.position.board[0]
    if not (np.array_equal(first == 0, second == 0) and np.array_equal(np.sort(first), np.sort(second))):
        raise InputError("Move {number} is a reshuffle, but the board stored for it has other tiles.", number=number)
    return stored
