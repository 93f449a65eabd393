"""A replay, and how it plays."""

import dataclasses
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.core.errors import check_int, check_names
from griddojo.core.game import Game
from griddojo.core.hooks import RUNNING, SUCCEEDED
from griddojo.core.paths import user_path
from griddojo.core.planning import next_state
from griddojo.core.state import State
from griddojo.core.stepping import Episodes
from griddojo.core.two_sided.game import TwoSidedGame

MAX_ACTIONS = 1_000_000

#: A position as `reset(options=...)` takes it, and what else it needs, such as the reshuffles left.
Setup = Mapping[str, Any]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Replay:
    """One game: its start, and each legal action in turn, in a game of two sides both sides'.

    Make one with `of` or `of_moves`. It is checked by playing it, and an illegal action is named.
    """

    game: Game
    start: Setup
    actions: tuple[int, ...]
    #: The board after each reshuffle, by the number of that move, from 1.
    reshuffles: Mapping[int, Any] = dataclasses.field(default_factory=dict)
    players: tuple[str, ...] = ()  # one name, or the first side's and the second's
    opening: int = 0  # how many of the actions were given, and chosen by no player
    #: Of two sides 1 or -1, 0 for a draw, or None if it is unfinished. Give it for a resignation or a forfeit.
    winner: int | None = None
    note: str = ""
    info: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # anything else that JSON can hold
    final: State = dataclasses.field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_int("The number of actions", len(self.actions), 0, MAX_ACTIONS)
        check_int("opening", self.opening, 0, len(self.actions))
        sides = 2 if self.is_duel else 1
        if isinstance(self.players, str) or len(self.players) not in (0, sides):
            raise InputError(f"players is a list of {sides} for {self.game.name}, not {self.players!r}.")
        if self.winner not in ((None, 0, 1, -1) if self.is_duel else (None,)):
            raise InputError(
                f"winner is for a game of two sides: 1 for the first, -1 for the second or 0, not {self.winner!r}."
            )
        final = deque(self.states(), 1)[0]
        winner = int(final.position.winner[0]) if self.is_duel and final.terminated[0] else self.winner
        checked = {"actions": tuple(map(int, self.actions)), "players": tuple(self.players), "winner": winner}
        for name, value in {**checked, "final": final}.items():
            object.__setattr__(self, name, value)

    @classmethod
    def of(cls, start: State, actions: Iterable[int], **details: Any) -> "Replay":
        """The game that `actions` make from `start`, a state of one board such as `get_state` returns.

        `details` are `players`, `opening`, `winner`, `note` and `info`.
        """
        actions, state, reshuffles = tuple(actions), start, {}
        for number, action in enumerate(actions, 1):
            before, state = state, _play(state, action, number)
            if state.episodes.rng[0] != before.episodes.rng[0]:
                reshuffles[number] = state.board[0].tolist()
        return cls(game=start.game, start=_setup_of(start), actions=actions, reshuffles=reshuffles, **details)

    @classmethod
    def of_moves(cls, game: TwoSidedGame, moves: Sequence[int], **details: Any) -> "Replay":
        """A game of two sides, from its very start."""
        return cls(game=game, start={}, actions=tuple(moves), **details)

    @property
    def is_duel(self) -> bool:
        """Whether it is a game of two sides."""
        return isinstance(self.game, TwoSidedGame)

    @property
    def outcome(self) -> str:
        """A few words on how it ended."""
        if isinstance(self.game, TwoSidedGame):
            return "unfinished" if self.winner is None else self.game.describe_result(self.winner)
        ending = {RUNNING: "stopped", SUCCEEDED: "solved"}.get(int(self.final.episodes.status[0]), "lost")
        return f"{ending} at move {len(self.actions)}"

    def states(self) -> Iterator[State]:
        """The start, and then the state after each action."""
        yield (state := _set_up(self.game, self.start or ({"moves": []} if self.is_duel else {}), 0))
        for number, action in enumerate(self.actions, 1):
            before, state = state, _play(state, action, number)
            if state.episodes.rng[0] != before.episodes.rng[0]:
                state = _reshuffled(state, self.reshuffles.get(number), number)
            yield state

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write `.json`, or for Gomoku also `.psq`, `.sgf`, or `.txt` with moves such as `h8i9`."""
        from griddojo_agents.replays.files import save_replay

        return save_replay(self, user_path(path))


def _play(state: State, action: Any, number: int) -> State:
    game = state.game
    action = check_int(f"Move {number}", action, 0, game.num_actions - 1)
    if not state.terminated[0]:
        with suppress(InputError):
            return next_state(state, [action]).state
    raise game.illegal_move(state.position, action, number, is_over=state.terminated[0])


def _setup_of(state: State) -> Setup:
    game, position = state.game, state.position
    if isinstance(game, TwoSidedGame) and game.opening_moves(position) == []:
        return {}
    names = [name for name in (*game.start_keys, *game.dealing_fields) if name in position._fields]
    return {name: (state.board if name == "board" else getattr(position, name))[0].tolist() for name in names}


def _set_up(game: Game, setup: Setup, steps: int) -> State:
    check_names("entry of a position", setup, [*game.start_keys, *game.dealing_fields])
    options = {key: value for key, value in setup.items() if key in game.start_keys}
    if not options:
        raise InputError('A position needs a "board".')
    position = game.start(options, game.rules(**{key: setup[key] for key in setup.keys() - options}))
    episodes = Episodes(np.zeros(1, np.uint64), np.full(1, steps, np.int32), np.zeros(1, np.int8))
    return State.unchecked(game, position, episodes)


def _reshuffled(ours: State, board: Any, number: int) -> State:
    """The stored board is used, so that a replay does not depend on how any release draws its random numbers."""
    if board is None:
        raise InputError(f"Move {number} is a reshuffle, but the board that it gave is not stored.")
    try:
        stored = _set_up(ours.game, {**_setup_of(ours), "board": board}, number)
    except InputError as error:
        raise InputError(f"Move {number} is a reshuffle, and the board stored for it is wrong. {error}") from None
    first, second = ours.position.board[0], stored.position.board[0]
    if not (np.array_equal(first == 0, second == 0) and np.array_equal(np.sort(first), np.sort(second))):
        raise InputError(f"Move {number} is a reshuffle, but the board stored for it has other tiles.")
    return stored
