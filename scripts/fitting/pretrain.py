"""Retrain a shipped agent, measure it, and write its weights and its card into the package.

    python scripts/fitting/pretrain.py puzzle15

The run is kept in runs/pretrained-NAME, or in --run. If it is there already, it is resumed.
"""

import json
import platform
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import typer

import tactics
from griddojo.core.errors import check_choice
from griddojo_agents import evaluate, train
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.networks.build import load_weights, save_weights
from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.stored.weights import find_weights
from griddojo_agents.pretrained import FOLDER


class Trial(NamedTuple):
    env: str
    options: str
    episodes: int
    env_args: dict[str, Any] = {}  # noqa: RUF012 - never changed


class Shipped(NamedTuple):
    recipe: str
    summary: str
    trials: tuple[Trial, ...]
    teacher_fit: dict[str, Any] | None = None  # for a teacher that had to be fitted first: by what, and in what time
    resumed_to: int | None = None  # the `steps` with which the recipe's finished run is resumed


def matches(env: str, sims: int = 400) -> tuple[Trial, ...]:
    pairings = ((0, "threat:1"), (0, "threat:2"), (sims, "threat:2"))
    return tuple(Trial(env, f"sims={count}", 200, {"opponent": opponent}) for count, opponent in pairings)


SHIPPED = {
    "puzzle15": Shipped(
        "puzzle15-imitation",
        "a network that imitates the optimal solver, with a beam of 16",
        (
            Trial("Puzzle15-v0", "temperature=1.5", 1000),
            Trial("Puzzle15-v0", "temperature=0", 1000),
            Trial("Puzzle15-v0", "beam=16", 1000),
        ),
    ),
    "puzzle24": Shipped(
        "puzzle24-value-iteration",
        "a network trained by value iteration after a warm start, with a wide beam",
        (Trial("Puzzle24-v0", "beam=512", 100),),
    ),
    "lianliankan-small": Shipped(
        "lianliankan-small-ppo",
        "a network trained by PPO on Small; it fits any board",
        (Trial("LianliankanSmall-v0", "temperature=0", 1000), Trial("LianliankanHard-v0", "temperature=0", 1000)),
    ),
    "lianliankan-hard": Shipped(
        "lianliankan-hard-ppo",
        "a network trained by PPO on Hard, after imitating lookahead; it fits any board",
        (Trial("LianliankanHard-v0", "temperature=0", 1000), Trial("LianliankanSmall-v0", "temperature=0", 1000)),
        {"script": "scripts/fitting/lianliankan.py", "cpu_seconds": 355},
        resumed_to=7_500_000,
    ),
    "gomoku9": Shipped(
        "gomoku9-alphazero", "AlphaZero from self-play alone on 9x9, with 400 simulations", matches("Gomoku9-v0")
    ),
    "gomoku15": Shipped(
        "gomoku15-alphazero", "AlphaZero on 15x15 after a warm start, with 400 simulations", matches("Gomoku15-v0")
    ),
    "gomoku15-v2": Shipped(
        "gomoku15-codebook",
        "a quick network that began by imitating threat:3, with thousands of simulations",
        matches("Gomoku15-v0", 100),
    ),
    "gomoku15-zero": Shipped(
        "gomoku15-zero",
        "the strongest Gomoku network, from self-play alone, with thousands of simulations",
        matches("Gomoku15-v0", 100),
    ),
}


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.processor())


def measure(weights: Path, trial: Trial, workers: int) -> dict[str, Any]:
    agent, arguments = f"{weights},{trial.options}", trial.env_args
    (result,) = evaluate(trial.env, agent, episodes=trial.episodes, env_args=arguments, workers=workers, progress=True)
    figures = {
        name: getattr(result, name) for name in ("success_rate", "score", "wins", "draws", "losses", "mean_length")
    }
    return {**trial._asdict(), **{name: round(value, 3) for name, value in figures.items() if value is not None}}


def main(name: str, run: Path | None = None, workers: int = 1) -> None:
    shipped, folder = SHIPPED[check_choice("agent", name, SHIPPED)], run or Path("runs", f"pretrained-{name}")
    if folder.exists():
        train(resume=folder, workers=workers, progress=True)
    else:
        train(shipped.recipe, folder, workers=workers, progress=True)
    if shipped.resumed_to:
        train(resume=folder, overrides={"steps": shipped.resumed_to}, workers=workers, progress=True)
    recipe, status = load_recipe(Run(folder).recipe_path), Run(folder).status()
    with Task.of(recipe.env, recipe.env_args).make() as env:
        network, description = load_weights(find_weights(folder, "latest"), env.game)
    save_weights(weights := FOLDER / f"{name}.safetensors", network, description, np.float16)
    card = {
        "version": 1,
        "summary": shipped.summary,
        "game": description.game,
        "trained_on": description.env,
        "fits": "any board of its game" if description.any_size else "that board alone",
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "recipe": shipped.recipe,
        "teacher": recipe.imitation.teacher or None,
        "seed": recipe.seed,
        "steps": status["steps"],
        "training_seconds": round(status["seconds"]),
        "cpu_seconds": round(status["cpu_seconds"]),
        "trained_with": {"processor": processor(), "threads": recipe.threads, "workers": workers, **status["versions"]},
        "results": [measure(weights, trial, workers) for trial in shipped.trials],
    }
    if shipped.resumed_to:
        card["resumed_with"] = {"steps": shipped.resumed_to}
    if shipped.teacher_fit:
        card["teacher_fit"] = shipped.teacher_fit
    if description.game == "gomoku":
        card["tactics"] = tactics.measure(f"{weights},sims=0", description.planes[1])
    (FOLDER / f"{name}.json").write_text(text := json.dumps(card, indent=2) + "\n", "utf-8")
    print(text)


if __name__ == "__main__":
    typer.run(main)
