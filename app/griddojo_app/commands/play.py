"""`griddojo play`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def play(
    game: Annotated[str, typer.Argument(help="The game: gomoku.")] = "gomoku",
    opponent: Annotated[str, typer.Option(help="Any agent.")] = "threat:3",
    size: Annotated[int, typer.Option(help="The board's side, 5 to 25.")] = 19,
    rule: Annotated[str, typer.Option(help="freestyle, standard or renju.")] = "freestyle",
    color: Annotated[str, typer.Option(help="Your colour: black, who moves first, or white.")] = "black",
    theme: Annotated[str, typer.Option(help="light, dark or jade.")] = "light",
    seed: Annotated[int | None, typer.Option(help="Fixes the opponent's choices.")] = None,
) -> None:
    """Play against an agent in a window, with the mouse."""
    from griddojo.core.errors import check_choice
    from griddojo_app.desktop.gomoku_window import play_gomoku

    check_choice("desktop game", game, ["gomoku"])
    play_gomoku(opponent, size=size, rule=rule, color=color, theme=theme, seed=seed)
