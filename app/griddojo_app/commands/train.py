"""`griddojo train`."""

from pathlib import Path
from typing import Annotated

import typer

from griddojo_app.options import AsJson, EnvArgs, Ray, Trust, Workers
from griddojo_app.output import print_json

app = typer.Typer()


@app.command()
def train(
    recipe: Annotated[str | None, typer.Argument(help="A name such as puzzle8-ppo, or a TOML file.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new or empty folder. By default, one in runs/.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a recipe key, as in ppo.envs=64."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Replaces the recipe's seed.")] = None,
    seeds: Annotated[int | None, typer.Option(help="Train this many runs, with one seed after another.")] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with this run, in place of a recipe.")
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop after this long, ready to be resumed.")
    ] = None,
    env_args: EnvArgs = None,
    workers: Workers = 1,
    ray: Ray = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Train an agent by PPO, imitation or AlphaZero. Its run folder is then its name."""
    import griddojo_agents
    from griddojo_agents.agent.names import parse_assignments
    from griddojo_agents.learning.recipes import load_recipe
    from griddojo_agents.learning.runs import Run, seed_folders

    overrides = parse_assignments([*(settings or []), *(f"env_args.{text}" for text in env_args or [])])
    if seed is not None:
        overrides["seed"] = seed
    if recipe is not None:
        load_recipe(recipe, overrides, trust=trust)  # a mistake shows before the wait for torch
    folder = griddojo_agents.train(
        recipe,
        out,
        resume=resume,
        overrides=overrides,
        seeds=seeds,
        workers=workers,
        ray=ray,
        time_limit=time_limit,
        trust=trust,
        progress=True,
    )
    statuses = {run: Run(run).status() for run in seed_folders(folder) or [folder]}
    if as_json:
        for run, status in statuses.items():
            print_json({"run": str(run), **{key: status[key] for key in ("env", "seed", "status", "steps", "best")}})
    elif all(status["status"] == "finished" for status in statuses.values()):
        agents, env = " ".join(f'"{run}"' for run in statuses), next(iter(statuses.values()))["env"]
        print(f"Saved in {folder}. To measure it:\n  griddojo evaluate {env} {agents} random")
    else:
        print(f'Stopped at the time limit. To go on:\n  griddojo train --resume "{folder}"')
