"""Train `puzzle8-pixels` on pools of pictures, and measure each run on its own pictures and on unseen ones.

    python scripts/manual/pixel_results.py --pools 0 --pools 5 --pools 20

A pool of 0 is the recipe as it ships, with the built-in picture. The other pictures are generated. They and the
runs are kept in runs/results-pixels, or in --folder, and a run that is there already is resumed.
"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from PIL import Image, ImageDraw

from griddojo_agents import evaluate, train
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.training.curves import curve_figure

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SIDE, SHAPES, UNSEEN, EPISODES = 252, 14, 20, 1000


def picture(seed: int) -> Image.Image:
    """A blend of four corner colours, under discs, triangles and bars that are large enough to cross tiles."""
    rng = np.random.default_rng(seed)
    image = Image.fromarray(rng.integers(256, size=(2, 2, 3), dtype=np.uint8))
    draw = ImageDraw.Draw(image := image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    for shape in rng.integers(3, size=SHAPES):
        colour, centre = tuple(rng.integers(256, size=3).tolist()), rng.uniform(0, SIDE, 2)
        corners = (centre + rng.uniform(-SIDE / 3, SIDE / 3, (3, 2))).ravel().tolist()
        if shape == 0:
            draw.circle(centre.tolist(), rng.uniform(SIDE / 16, SIDE / 5), colour)
        elif shape == 1:
            draw.polygon(corners, colour)
        else:
            draw.line(corners[:4], colour, SIDE // 16)
    return image


def write_pictures(folder: Path, seeds: range) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        picture(seed).save(folder / f"{seed:05}.png")
    return folder


def measure(run: Path, pictures: dict[str, Any]) -> str:
    arguments = {"observation": "pixels", **pictures}
    (result,) = evaluate("Puzzle8-v0", f"{run},checkpoint=latest", episodes=EPISODES, env_args=arguments)
    return f"{result.success_rate:.1%} solved, mean length {result.mean_length:.1f}"


def main(
    pools: Annotated[list[int], typer.Option()] = [0, 5, 20],  # noqa: B006 - never changed
    folder: Path = Path("runs", "results-pixels"),
) -> None:
    seen = write_pictures(folder / "pictures", range(max(pools)))
    unseen = write_pictures(folder / "unseen", range(10_000, 10_000 + UNSEEN))
    runs = {}
    for pool in pools:
        run, pictures = folder / f"pool-{pool}", {"image": seen, "image_pool": pool} if pool else {"image": "sunset"}
        if run.exists():
            train(resume=run)
        else:
            train("puzzle8-pixels", run, overrides={f"env_args.{name}": value for name, value in pictures.items()})
        runs[label := f"{pool} pictures" if pool else "one picture"] = Run(run)
        status = runs[label].status()
        print(f"{label}: {status['seconds']:.0f} s, of which {status['cpu_seconds']:.0f} s on a CPU")
        print(f"  its own pictures: {measure(run, pictures)}")
        print(f"  {UNSEEN} unseen pictures: {measure(run, {'image': unseen})}", flush=True)
    curve_figure(runs).savefig(IMAGES / "puzzle8-pixels.png", dpi=90)


if __name__ == "__main__":
    typer.run(main)
