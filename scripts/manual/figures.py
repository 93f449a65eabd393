"""Draw the pictures in docs/images again."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

import griddojo
from griddojo_agents import record

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def tile_sheet() -> None:
    env = gym.make("griddojo/Lianliankan-v0", rows=10, cols=20, kinds=100, render_mode="rgb_array", render_size=1000)
    kinds = np.arange(1, 101).reshape(5, 20)
    env.reset(options={"board": np.vstack([kinds, kinds[::-1]])})
    frame = np.asarray(env.render())
    Image.fromarray(frame[: len(frame) // 2]).quantize(255).save(IMAGES / "tiles.png", optimize=True)


def pixel_sheet() -> None:
    """A default pixel observation of each id, and of a picture, a few moves in and enlarged without smoothing."""
    frames, rng = [], np.random.default_rng(0)
    envs = [gym.make(env_id, observation="pixels") for env_id in griddojo.ENV_IDS]
    for env in [*envs[:6], gym.make("griddojo/Puzzle8-v0", observation="pixels", image="sunset"), *envs[6:]]:
        frame, info = env.reset(seed=1)
        for _ in range(3 if "to_play" in info else 21):
            frame, _, _, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
        frames.append(np.pad(frame, ((3, 3), (3, 3), (0, 0)), constant_values=200))
    sheet = np.vstack([np.hstack(frames[:5]), np.hstack(frames[5:])])
    Image.fromarray(sheet.repeat(2, axis=0).repeat(2, axis=1)).save(IMAGES / "pixels.png", optimize=True)


if __name__ == "__main__":
    size: dict[str, Any] = {"resolution": 340, "fps": 20}
    record("LianliankanSmall-v0", "solver", IMAGES / "lianliankan.gif", seed=4, **size)
    record("Puzzle15-v0", "idastar", IMAGES / "puzzle.gif", env_args={"image": "sunset", "scramble": 30}, **size)
    record("Gomoku15-v0", "threat:3", IMAGES / "gomoku.gif", env_args={"opponent": "threat:2"}, **size)
    tile_sheet()
    pixel_sheet()
