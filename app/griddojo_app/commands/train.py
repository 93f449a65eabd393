"""The commands that make networks and hand them on: `train`, `export` and `pack`."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from griddojo_app.options import AsJson, EnvArgs, Ray, Trust, Workers, assignments
from griddojo_app.output import print_json, print_tables, print_text

app = typer.Typer()

_IN_JSON = ("env", "seed", "status", "steps", "best", "diagnosis")


@app.command()
def train(
    recipe: Annotated[
        str | None,
        typer.Argument(metavar="ENV|RECIPE", help="An id such as Gomoku9-v0, a recipe's name or a TOML file."),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="How long to train, or how much longer with --resume. 5 for an ENV.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A new or empty folder. By default, one in runs/.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a recipe key, as in ppo.envs=64."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Replaces the recipe's seed.")] = None,
    seeds: Annotated[int | None, typer.Option(help="Train this many runs, with one seed after another.")] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,C", help="Train each of a key's values, or each combination of several keys'."),
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with this run, in place of a recipe.")
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop after this long, ready to be resumed.")
    ] = None,
    env_args: EnvArgs = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes that play. By default, as many as gain. The results stay the same.")
    ] = None,
    ray: Ray = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Train an agent, with settings that suit the task. Its run folder is then its name."""
    import griddojo_agents
    from griddojo_agents.agent.names import parse_assignments
    from griddojo_agents.learning.stored.runs import Run
    from griddojo_agents.learning.training.sweeps import Sweep, parse_sweep, run_folders, sweep_results, sweep_table

    overrides = parse_assignments([*(settings or []), *(f"env_args.{text}" for text in env_args or [])])
    if seed is not None:
        overrides["seed"] = seed
    folder = griddojo_agents.train(
        recipe,
        out,
        resume=resume,
        minutes=minutes,
        overrides=overrides,
        seeds=seeds,
        sweep=parse_sweep(sweep) if sweep else None,
        workers=workers,
        ray=ray,
        time_limit=time_limit,
        trust=trust,
        progress=True,
    )
    statuses = {run: Run(run).status() for run in run_folders(folder)}
    plan = Sweep.read(folder)
    if as_json:
        for run, status in statuses.items():
            print_json({"run": str(run), **{key: status.get(key) for key in _IN_JSON}})
        return
    if plan and (results := sweep_results(folder, plan)):
        print_tables([sweep_table(results)])
        print_text(f"Wrote {folder / 'sweep.csv'} and {folder / 'sweep.png'}")
    trusted = ["--trust"] * trust
    if any(status["status"] != "finished" for status in statuses.values()):
        print_text(f"Stopped at the time limit. To go on:\n  {_command('train', '--resume', folder, *trusted)}")
    elif plan:
        print_text(
            f"To compare the variants:\n  {_command('report', folder, '--out', folder / 'report.html', *trusted)}"
        )
    else:
        agent = folder if len(folder.parts) > 1 else os.path.join(os.curdir, folder)  # noqa: PTH118 - not `random`
        print_text(f"Saved in {folder}. To measure it:\n  {_command('evaluate', agent, 'random', *trusted)}")


@app.command()
def export(
    agent: Annotated[str, typer.Argument(help="A run folder, a weights file or pretrained:NAME.")],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")],
    env: Annotated[
        str | None, typer.Option(metavar="ID", help="The env whose board the file is for. By default, the network's.")
    ] = None,
    env_args: EnvArgs = None,
    trust: Trust = False,
) -> None:
    """Write a network as an ONNX file, which other frameworks can run and which is an agent's name too."""
    import griddojo_agents

    print_text(f"Wrote {griddojo_agents.export(agent, out, env, env_args=assignments(env_args), trust=trust)}")


@app.command()
def pack(
    agent: Annotated[str, typer.Argument(help="A run folder, a weights file or pretrained:NAME.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    episodes: Annotated[int, typer.Option(help="For the results on its card.")] = 100,
    seed: Annotated[
        int | None, typer.Option(help="Of their starts; by default the first that it has not seen.")
    ] = None,
    env_args: EnvArgs = None,
    workers: Workers = 1,
    trust: Trust = False,
) -> None:
    """Write a folder to publish: weights, recipe, model card, results and a video. It is an agent's name too."""
    import griddojo_agents

    arguments = assignments(env_args)
    folder = griddojo_agents.pack(
        agent, out, episodes=episodes, seed=seed, env_args=arguments, workers=workers, trust=trust, progress=True
    )
    print_text(f"Wrote {folder}")
    if inputs := sorted(path.name for path in folder.glob("inputs/*")):
        print_text(f"Its folder inputs has copies of what the recipe reads: {', '.join(inputs)}")
    print_text(f"To publish it:\n  {_command('upload', 'USER/REPO', folder, program='hf')}")


def _command(*words: object, program: str = "griddojo") -> str:
    quote = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return quote([program, *map(str, words)])
