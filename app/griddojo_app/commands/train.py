"""`griddojo train`."""

from pathlib import Path
from typing import Annotated

import typer

from griddojo_app.options import AsJson, EnvArgs
from griddojo_app.output import print_json

app = typer.Typer()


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
