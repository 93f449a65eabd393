"""What a Gomoku engine is: the one interface that agents, the desktop and the Gomocup brain ask for moves."""

import dataclasses
import inspect
from typing import Any, NamedTuple, Protocol

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, check_int, check_number
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import N_IN_ROW


@dataclasses.dataclass(frozen=True, kw_only=True)
class Limits:
    """What one search may take. It ends at the first limit that it reaches, and None is no limit.

    `seconds` is time on the clock, `nodes` counts positions, and `depth` is in plies. `memory` is the bytes that
    an engine may take for its searches, beyond what it holds after its first `new_game`.
    """

    seconds: float | None = None
    nodes: int | None = None
    depth: int | None = None
    memory: int | None = None

    def __post_init__(self) -> None:
        if self.seconds is not None:
            object.__setattr__(self, "seconds", check_number("seconds", self.seconds, 0))
        for name, least in (("nodes", 1), ("depth", 1), ("memory", 0)):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_int(name, value, least, 2**62))


class SearchResult(NamedTuple):
    """What an engine reports of a position. Only `line` is required.

    `line` is the best line that it has found, as actions of both sides, and begins with the move to play. `value` is
    the result that the side to move expects, from -1 to 1, and is exactly -1 or 1 only for a forced result. `score`
    is the same judgement in the engine's own units. `depth` counts the plies that it has finished, and `nodes` the
    positions that it has searched.
    """

    line: tuple[int, ...]
    value: float | None = None
    score: int = 0
    depth: int = 0
    nodes: int = 0


class Engine(Protocol):
    """Anything with these three methods is a Gomoku engine. A subclass needs only `think`.

    `EngineAgent` makes an agent of an engine, and `serve_gomocup` a Gomocup brain. Ours is `SearchEngine`.
    """

    def new_game(self, size: int, rule: str) -> None:
        """Forget earlier searches, and get ready for this board and rule. It is called before the first `think`.

        An engine that also plays shorter lines than five takes a third argument, as in `n_in_row=5`.
        """

    def think(self, board: Array, to_play: int, mask: Array, limits: Limits, seed: int | None = None) -> SearchResult:
        """Search a position within `limits`, and report the best line.

        `board` is int8 `(size, size)` with 1 for Black and -1 for White, and `to_play` is one of the two. The line
        must begin with an action that the flat bool `mask` offers. A `seed` asks the engine to vary its play by it.
        """
        raise NotImplementedError

    def stop(self) -> None:
        """Make a `think` that is running on another thread return soon, with the best line so far."""


def check_engine(engine: Any) -> Engine:
    """The engine itself, if it has the methods of one."""
    if isinstance(engine, type):
        raise InputError(f"Give an engine, as in {engine.__name__}(), not its class.")
    for method in ("new_game", "think", "stop"):
        if not callable(getattr(engine, method, None)):
            raise InputError(
                f"{engine!r} is no engine: it has no method {method}. A subclass of Engine needs only think."
            )
    return engine


def start_engine(engine: Engine, game: Gomoku) -> None:
    """Call `new_game`. An engine that cannot be told of a shorter line would play for five, and is refused."""
    new_game: Any = engine.new_game
    if game.n_in_row == N_IN_ROW:
        new_game(game.size, game.rule)
    elif "n_in_row" in inspect.signature(new_game).parameters:
        new_game(game.size, game.rule, n_in_row=game.n_in_row)
    else:
        raise InputError(f"{type(engine).__name__} plays only five in a row, since its new_game takes no n_in_row.")


def ask_engine(
    engine: Engine, board: Array, to_play: int, mask: Array, limits: Limits, seed: int | None
) -> SearchResult:
    """Let anybody's engine think about copies of the arrays, and check its move and its value."""
    result, name = engine.think(board.copy(), to_play, mask.copy(), limits, seed), type(engine).__name__
    if not isinstance(result, SearchResult) or np.ndim(result.line) != 1 or not len(result.line):
        raise InputError(f"{name}.think must return a SearchResult whose line has a move, not {result!r}.")
    if not mask[check_int(f"The move of {name}", result.line[0], 0, len(mask) - 1)]:
        raise InputError(f"{name} chose action {result.line[0]}, which its mask does not offer.")
    if result.value is not None:
        check_number(f"The value of {name}", result.value, -1, 1)
    return result
