"""`griddojo play`."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from griddojo_app.options import Empty, EnvArgs, Goal, NInRow, RowsFrom, Trust, assignments

app = typer.Typer()


@app.command()
def play(
    game: Annotated[
        str | None,
        typer.Argument(help="lianliankan, puzzle or gomoku; in the terminal also an env's id. Without it, the menu."),
    ] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Play as text, with moves typed one a line.")] = False,
    opponent: Annotated[str | None, typer.Option(metavar="AGENT", help="Gomoku: any agent.")] = None,
    size: Annotated[int | None, typer.Option(help="The board's side: 3 to 25 in Gomoku, 3 to 5 in the puzzle.")] = None,
    rule: Annotated[str | None, typer.Option(help="Gomoku: freestyle, standard or renju.")] = None,
    n_in_row: NInRow = None,
    color: Annotated[str | None, typer.Option(help="Gomoku: your colour, black or white.")] = None,
    swap2: Annotated[
        bool, typer.Option("--swap2", help="Gomoku: open by Swap2. With --color black, you begin.")
    ] = False,
    clock: Annotated[
        str | None, typer.Option(metavar="5+3", help="Gomoku: each side's minutes, and the seconds added for a move.")
    ] = None,
    mode: Annotated[str | None, typer.Option(help="Lianliankan: basic, casual or levels.")] = None,
    border: Annotated[bool, typer.Option("--border", help="Lianliankan: paths may run round the edge.")] = False,
    scramble: Annotated[int | None, typer.Option(help="The puzzle: scramble it by only so many moves.")] = None,
    picture: Annotated[str | None, typer.Option(metavar="FILE", help="The puzzle: a picture, or 'sunset'.")] = None,
    replay: Annotated[Path | None, typer.Option(metavar="FILE", help="Open a saved game, a record or a board.")] = None,
    number: Annotated[int | None, typer.Option("--game", help="Which game, in a file that has several.")] = None,
    goal: Goal = None,
    empty: Empty = None,
    rows_from: RowsFrom = None,
    theme: Annotated[str | None, typer.Option(help="light, dark or jade, for this run.")] = None,
    language: Annotated[str | None, typer.Option(help="en or zh, for this run.")] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the deals and the opponent's choices.")] = None,
    env_args: EnvArgs = None,
    trust: Trust = False,
) -> None:
    """Play the three games in a window or in the terminal, with the AI as opponent and adviser."""
    options: dict[str, Any] = {"opponent": opponent, "size": size, "rule": rule, "color": color, "mode": mode}
    options |= {"picture": picture, "swap2": swap2 or None, "clock": clock, "border": border or None}
    options |= {"scramble": scramble, "n_in_row": n_in_row, "game": number, "goal": goal, "empty": empty}
    options |= {"env_arg": assignments(env_args) if env_args else None}
    if terminal:
        from griddojo_agents.runtime.trust import trusting
        from griddojo_app.games.jobs import exit_if_workers_are_busy
        from griddojo_app.terminal.launch import play as play_as_text

        options |= {"replay": replay, "theme": theme, "rows_from": rows_from}
        if isinstance(sys.stdin, io.TextIOWrapper):  # bytes that are no text are a typing mistake
            sys.stdin.reconfigure(errors="replace")
        with trusting(trust):
            play_as_text(game, options, language=language, seed=seed)
        exit_if_workers_are_busy()
    else:
        from griddojo_app.desktop import launch

        launch.play(
            game, options, replay=replay, rows_from=rows_from, theme=theme, language=language, seed=seed, trust=trust
        )
