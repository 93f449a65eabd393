"""Make the weights of the Gomoku engine's network, from the engine's own games.

    python scripts/fitting/gomoku.py runs/engine

A generation plays games on two cores, and then fits the network to the latest ones. The first plays with the evaluator
of the frozen levels. The value learns the searches' scores along a game, and the policy learns their moves. All is kept
in the folder, so the same command goes on after a stop, and the last `weights-N.npz` is the result.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import typer
from safetensors.torch import load_file, save_file

from engine_games import play_games
from engine_model import BATCH, Model, Samples, fit
from griddojo.files.folders import atomic_path
from griddojo_agents.baselines.gomoku import SearchEngine
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights, write_weights
from griddojo_agents.runtime.workers import open_pool

RULES = ("freestyle", "renju", "freestyle")  # of the files in turn
HELD_OUT = 20_000


class Generation(NamedTuple):
    files: int  # of games to play
    nodes: int  # for each move
    kept: int  # the files that it fits to, which are the latest. If they are all its own, it starts a new model
    epochs: int
    rate: float


GENERATIONS = (
    Generation(12, 1200, 12, 4, 0.015),
    Generation(18, 600, 30, 3, 0.01),
    Generation(30, 700, 30, 2, 0.015),
    Generation(6, 1000, 36, 12, 0.012),
)


def games_path(folder: Path, number: int) -> Path:
    return folder / f"games-{number:03}-{RULES[number % len(RULES)]}.npy"


def play_file(folder: Path, weights: Path | None, plies: int, nodes: int, number: int) -> None:
    engine = SearchEngine(weights=weights or shipped_weights("classic"))
    games = play_games(engine, RULES[number % len(RULES)], plies, nodes, np.random.default_rng(number))
    with atomic_path(games_path(folder, number)) as partial, partial.open("wb") as file:
        np.save(file, games)


def fit_files(model: Model, paths: list[Path], generation: Generation) -> None:
    """Prints the losses on some positions of the last file, which are not fitted to."""
    rules = sorted({*RULES}, key=lambda rule: rule in paths[-1].name)
    samples = Samples({rule: np.concatenate([np.load(path) for path in paths if rule in path.name]) for rule in rules})
    rows, held = np.split(samples.rows, [-min(HELD_OUT, len(samples.rows) // 10)])
    if len(rows) < BATCH:
        raise typer.BadParameter(f"{len(rows)} positions are too few. Play more plies.")
    fit(model, samples, rows, generation.epochs, generation.rate, np.random.default_rng(len(rows)))
    print(
        "{:,} positions: value loss {:.4f}, move loss {:.4f}".format(len(rows), *samples.losses(model, held)),
        flush=True,
    )


def main(folder: Path, generations: int = len(GENERATIONS), plies: int = 50_000, workers: int = 2) -> None:
    """`plies` is the length of a file."""
    folder.mkdir(parents=True, exist_ok=True)
    weights, files = None, 0
    for number, generation in enumerate(GENERATIONS[:generations], 1):
        play, files = functools.partial(play_file, folder, weights, plies, generation.nodes), files + generation.files
        if (weights := folder / f"weights-{number}.npz").exists():
            continue
        numbers = range(files - generation.kept, files)
        with open_pool(workers) as pool:
            list(pool.map(play, [each for each in numbers if not games_path(folder, each).exists()]))
        torch.manual_seed(0)
        model = Model()
        if generation.kept > generation.files:
            model.load_state_dict(load_file(folder / f"model-{number - 1}.safetensors"))
        fit_files(model, [games_path(folder, each) for each in numbers], generation)
        save_file(model.state_dict(), folder / f"model-{number}.safetensors")
        write_weights(weights, model.weights())


if __name__ == "__main__":
    typer.run(main)
