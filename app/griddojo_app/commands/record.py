"""The commands that write games out: as video, and as datasets."""

from pathlib import Path
from typing import Annotated

import typer

from griddojo_app.options import (
    Empty,
    Env,
    EnvArgs,
    Goal,
    NInRow,
    Ray,
    RowsFrom,
    Seed,
    Trust,
    Workers,
    assignments,
)
from griddojo_app.output import print_text

app = typer.Typer()


@app.command()
def record(
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="An .mp4, .gif or .png; or the game itself, as .json or .sgf."),
    ],
    env: Annotated[str | None, typer.Argument(help="An id such as Puzzle15-v0.")] = None,
    agents: Annotated[list[str] | None, typer.Argument(help="Several play the same start side by side.")] = None,
    replay: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Show a replay, a record or a board instead."),
    ] = None,
    game: Annotated[int, typer.Option(help="Which game, in a file that has several.")] = 1,
    fps: Annotated[int, typer.Option(help="Frames a second. The game's pace stays the same.")] = 25,
    speed: Annotated[float, typer.Option(help="The game's pace: 2 is twice as fast.")] = 1,
    resolution: Annotated[
        int | None, typer.Option(metavar="PIXELS", help="A board's longer side; 640 by default.")
    ] = None,
    caption: Annotated[str, typer.Option(help="A line of text below the boards.")] = "",
    overlay: Annotated[bool, typer.Option("--overlay", help="Show each agent's move probabilities.")] = False,
    analyst: Annotated[str | None, typer.Option(metavar="AGENT", help="Show this agent's, for every move.")] = None,
    numbers: Annotated[bool, typer.Option("--numbers", help="Number Gomoku's stones.")] = False,
    move: Annotated[int | None, typer.Option(help="For a .png: the position after so many moves.")] = None,
    size: Annotated[int | None, typer.Option(help="The board's side, where a file does not say it.")] = None,
    rule: Annotated[str | None, typer.Option(help="Gomoku: the rule, in place of a file's own.")] = None,
    n_in_row: NInRow = None,
    rows_from: RowsFrom = None,
    goal: Goal = None,
    empty: Empty = None,
    seed: Seed = 0,
    env_args: EnvArgs = None,
    trust: Trust = False,
) -> None:
    """Write a video or a still of agents' episodes, or of replays."""
    import griddojo_agents
    from griddojo_agents.runtime.trust import trusting

    with trusting(trust):
        path = griddojo_agents.record(
            env,
            agents,
            out,
            replay=replay or None,
            game=game,
            seed=seed,
            fps=fps,
            speed=speed,
            resolution=resolution,
            caption=caption,
            overlay=analyst or overlay,
            numbers=numbers,
            move=move,
            env_args=assignments(
                env_args, size=size, rule=rule, n_in_row=n_in_row, rows_from=rows_from, goal=goal, empty=empty
            ),
            progress=True,
        )
    print_text(f"Wrote {path}")


@app.command()
def dataset(
    env: Env,
    agent: Annotated[str, typer.Argument(help="A name such as astar, a run folder, or a weights file.")],
    name: Annotated[str, typer.Option(metavar="ID", help="Minari's id for it, such as puzzle8/astar-v0.")],
    episodes: Annotated[int, typer.Option(help="How many to write.")] = 100,
    seed: Seed = 0,
    env_args: EnvArgs = None,
    workers: Workers = 1,
    ray: Ray = None,
    trust: Trust = False,
) -> None:
    """Write an agent's episodes, with their masks, as a Minari dataset."""
    import griddojo_agents
    from griddojo_agents.runtime.trust import trusting

    arguments = assignments(env_args)
    with trusting(trust):
        folder = griddojo_agents.dataset(
            env,
            agent,
            name=name,
            episodes=episodes,
            seed=seed,
            env_args=arguments,
            workers=workers,
            ray=ray,
            progress=True,
        )
    print_text(f"Wrote {folder}. Open it with minari.load_dataset({name!r}).")
