"""Arguments and options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from griddojo import InputError

Env = Annotated[str, typer.Argument(help="An id such as Puzzle15-v0. See `griddojo list`.")]
Agents = Annotated[list[str], typer.Argument(help="Names such as random or threat:2, run folders, or weights files.")]
EnvArgs = Annotated[
    list[str] | None,
    typer.Option("--env-arg", metavar="KEY=VALUE", help="An argument of the env, as in size=11."),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result, and another an independent one.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]
Workers = Annotated[int, typer.Option(help="Processes to share the work among. The results stay the same.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Share the work on this Ray cluster, or 'local'.")]
Trust = Annotated[bool, typer.Option("--trust", help="Let a file run code, or start or contact the agents it names.")]
TimeLimit = Annotated[float | None, typer.Option(metavar="SECONDS", help="For each board.")]
NInRow = Annotated[int | None, typer.Option(metavar="3|4|5", help="Gomoku: how many in a row win; a file's own, or 5.")]
RowsFrom = Annotated[
    str | None,
    typer.Option(metavar="top|bottom", help="Gomoku: where row 1 of h8 is. The RIF and Yixin count from the bottom."),
]
Goal = Annotated[
    str | None, typer.Option(metavar="blank-last|blank-first", help="Puzzle: the goal that the given boards have.")
]
Empty = Annotated[
    str | None, typer.Option(metavar="SYMBOL", help="Lianliankan: the empty cell, if a file leaves a doubt.")
]

#: The options of `play` that choose a new game, by the games that take them.
_GAME_OPTIONS = {
    "lianliankan": ("mode", "border"),
    "puzzle": ("size", "picture", "scramble"),
    "gomoku": ("opponent", "size", "rule", "n_in_row", "color", "swap2", "clock"),
}


def game_for(game: str | None, options: dict[str, Any]) -> str:
    """The game that is named, or else one that takes these options of `play`. Any that it does not take is refused."""
    fitting = (name for name in reversed(_GAME_OPTIONS) if options.keys() <= set(_GAME_OPTIONS[name]))
    game = game or next(fitting, "gomoku")
    check_options(options, _GAME_OPTIONS[game], game)
    return game


def check_options(options: dict[str, Any], allowed: Sequence[str], taker: str) -> None:
    """Refuse the options that a game or another option does not take."""
    if wrong := sorted(options.keys() - set(allowed)):
        flag, *flags = (f"--{name.replace('_', '-')}" for name in (wrong[0], *allowed))
        raise InputError(f"{flag} does not go with {taker}, which takes {', '.join(flags)}.")


def assignments(texts: list[str] | None, **flags: Any) -> dict[str, Any]:
    """The values of a `KEY=VALUE` option, and of those `flags` that are given.

    The agents are imported late, to keep `--help` quick.
    """
    from griddojo_agents.agent.names import parse_assignments

    return parse_assignments(texts or []) | {name: value for name, value in flags.items() if value is not None}


def boards_for_goal(file: Path | None, goal: str | None) -> Any:
    """The value of `--boards`: the file itself, or with `--goal` its puzzles, turned to our goal."""
    if goal is None:
        return file
    if file is None:
        raise InputError("--goal says how to read the puzzles of --boards. Give that too.")
    from griddojo.puzzle.notation import GOALS, format_board, from_blank_first, parse_board, read_boards
    from griddojo_agents.evaluation.evaluate import ConvertedBoards

    def turn_back(position: str) -> str:
        return format_board(from_blank_first(parse_board(position)))  # turning twice changes nothing

    return ConvertedBoards(file, read_boards(file, goal=goal), str if goal == GOALS[0] else turn_back)
