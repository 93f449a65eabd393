"""The `griddojo` command. Each command imports what it needs when it runs, so that the others stay quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import griddojo
from griddojo import GriddojoError, InputError
from griddojo_app import solve
from griddojo_app.options import Agents, AsJson, Env, EnvArgs, Seed
from griddojo_app.output import print_evaluations, print_json, results_only

app = typer.Typer(
    help="Train and judge agents on Lianliankan, the sliding puzzle and Gomoku.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.add_typer(solve.app, name="solve")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"griddojo {griddojo.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder for the run and the videos.")] = Path("demo"),
    seed: Seed = 0,
) -> None:
    """Train on the 8-puzzle, compare each game's agents, and write a video of each game."""
    from griddojo_app.demo import run_demo

    run_demo(out.expanduser(), seed)


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """Show the environments, agents and recipes."""
    from griddojo_app.catalogue import print_catalogue

    print_catalogue(as_json)


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="A name such as puzzle8-ppo, or a TOML file.")],
    out: Annotated[Path | None, typer.Option(help="A new or empty folder. By default, one in runs/.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a recipe key, as in ppo.envs=64."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Replaces the recipe's seed.")] = None,
    env_args: EnvArgs = None,
    as_json: AsJson = False,
) -> None:
    """Train an agent with MaskablePPO. Its run folder is then its name."""
    import griddojo_agents
    from griddojo_agents.learning.recipes import load_recipe
    from griddojo_agents.names import parse_assignments

    overrides = parse_assignments([*(settings or []), *(f"env_args.{text}" for text in env_args or [])])
    if seed is not None:
        overrides["seed"] = seed
    env = load_recipe(recipe, overrides).env  # a mistake shows before the wait for torch
    folder = griddojo_agents.train(recipe, out, overrides=overrides, progress=True)
    if as_json:
        print_json({"run": str(folder), "env": env})
    else:
        print(f'Saved the run in {folder}. To measure it:\n  griddojo evaluate {env} "{folder}" random')


@app.command()
def evaluate(
    env: Env,
    agents: Agents,
    episodes: Annotated[int, typer.Option(help="Episodes for each agent.")] = 100,
    seed: Seed = 0,
    env_args: EnvArgs = None,
    as_json: AsJson = False,
) -> None:
    """Compare agents on the same episodes."""
    import griddojo_agents
    from griddojo_agents.names import parse_assignments

    arguments = parse_assignments(env_args or [])
    with results_only(as_json):
        results = griddojo_agents.evaluate(env, agents, episodes=episodes, seed=seed, env_args=arguments, progress=True)
    print_evaluations(env, results, as_json)


@app.command()
def record(
    env: Env,
    agents: Agents,
    out: Annotated[Path, typer.Option(help="An .mp4 or .gif, or a .png of the last frame.")],
    fps: Annotated[int, typer.Option(help="Frames a second. The game's pace stays the same.")] = 25,
    resolution: Annotated[int | None, typer.Option(help="A board's longer side in pixels; 640 by default.")] = None,
    seed: Seed = 0,
    env_args: EnvArgs = None,
) -> None:
    """Write a video of one episode. Several agents play the same start side by side."""
    import griddojo_agents
    from griddojo_agents.names import parse_assignments

    arguments = parse_assignments(env_args or [])
    path = griddojo_agents.record(
        env, agents, out, seed=seed, fps=fps, resolution=resolution, env_args=arguments, progress=True
    )
    print(f"Wrote {path}")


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


def main(arguments: list[str] | None = None) -> None:
    """Exits with 2 for bad input, and with 1 for any other fault that is not a bug."""
    try:
        app(arguments, prog_name="griddojo")
    except GriddojoError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        print(
            f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""),
            file=sys.stderr,
        )
        sys.exit(2 if error.filename else 1)
