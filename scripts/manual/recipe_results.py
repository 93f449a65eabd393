"""Train a shipped recipe, measure each seed's last weights, and draw the manual's curve.

    python scripts/manual/recipe_results.py puzzle8-ppo --seeds 5 --workers 2

The runs are kept in runs/results-RECIPE, or in --run. If they are there already, they are resumed.
"""

from pathlib import Path

import typer

from griddojo_agents import evaluate, train
from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.training.curves import curve_figure
from griddojo_agents.runtime.folders import seed_folders

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def measure(run: Run) -> None:
    recipe, status, agent = load_recipe(run.recipe_path), run.status(), f"{run.folder},checkpoint=latest,sims=0"
    print(f"seed {recipe.seed}: {status['seconds']:.0f} s, of which {status['cpu_seconds']:.0f} s on a CPU")
    for opponent in ["random", *recipe.validation.opponents] if recipe.validation.opponents else []:
        (games,) = evaluate(recipe.env, agent, episodes=200, env_args={"opponent": opponent})
        print(f"  against {opponent}: {games.score:.1%}, +{games.wins} ={games.draws} -{games.losses}", flush=True)
    if not recipe.validation.opponents:
        (result,) = evaluate(recipe.env, agent, episodes=1000)
        print(f"  success {result.success_rate:.1%}, mean length {result.mean_length:.1f}", flush=True)


def main(recipe: str, seeds: int | None = None, run: Path | None = None, workers: int = 1) -> None:
    folder = run or Path("runs", f"results-{recipe}")
    if folder.exists():
        train(resume=folder, workers=workers, progress=True)
    else:
        train(recipe, folder, seeds=seeds, workers=workers, progress=True)
    runs = {path.name.replace("-", " "): Run.open(path) for path in seed_folders(folder) or [folder]}
    for each in runs.values():
        measure(each)
    curve_figure(runs).savefig(IMAGES / f"{recipe}.png", dpi=90)


if __name__ == "__main__":
    typer.run(main)
