"""An id's rules, rewards, dealing and default opponent never change. A change needs a new version of the id."""

import json
import zlib

import pytest

from helpers import ALL_IDS, DATA, make

STORED = DATA / "playthroughs.json"


def playthrough(env_id):
    """Each episode's start as text, and its length, return and a checksum of all that the env said."""
    env, episodes = make(env_id, render_mode="ansi", max_steps=170), []
    for seed in (0, None):
        env.reset(seed=seed)
        start, steps, total, checksum, over = env.render().splitlines(), 0, 0.0, 0, False
        while not over:
            offered = env.action_masks().nonzero()[0]
            observation, reward, terminated, truncated, info = env.step(offered[checksum % len(offered)])
            checksum = zlib.crc32(observation.tobytes() + info["action_mask"].tobytes(), checksum)
            steps, total, over = steps + 1, total + reward, terminated or truncated
        episodes.append({"start": start, "steps": steps, "return": round(total, 9), "checksum": checksum})
    return episodes


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_stored_playthroughs(env_id):
    assert playthrough(env_id) == json.loads(STORED.read_text())[env_id]
