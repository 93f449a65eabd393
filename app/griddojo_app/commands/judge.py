"""The commands that measure and show agents."""

from pathlib import Path
from typing import Annotated

import typer

from griddojo_app.options import Agents, AsJson, Env, EnvArgs, Seed
from griddojo_app.output import print_evaluations, results_only

app = typer.Typer()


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
