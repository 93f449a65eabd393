"""Other packages' games get pixels, levels and given boards without a line of their own."""

import pytest

from helpers import ROOT, python
from manual import write_files

TRIAL = """
import gymnasium as gym, numpy as np, mygames
from griddojo.core.planning import from_observation, observe

for name in ("mygames/LightsOut-v0", "mygames/ConnectFour-v0"):
    envs = gym.make_vec(name, 40, observation="pixels", num_levels=3, max_episode_steps=4)
    frames, info = envs.reset(seed=0)
    assert len(np.unique(frames, axis=0)) == 3
    for _ in range(8):
        assert np.array_equal(observe(from_observation(frames, envs), "planes"), observe(envs.get_state(), "planes"))
        frames, _, _, _, info = envs.step(info["action_mask"].argmax(axis=1))
    envs.reset()
    board = envs.get_state().board[0]
    env = gym.make(name, observation="box", observation_keys=("obs", "mask"), boards=[{"board": board}])
    assert env.reset()[0] in env.observation_space
    assert np.array_equal(env.unwrapped.get_state().board[0], board)
    assert "pixel_size" in type(envs).__doc__
"""


@pytest.mark.slow
def test_the_guides_games_take_the_shared_arguments(tmp_path):
    write_files(ROOT / "docs" / "adding-a-game.md", tmp_path)
    python(TRIAL, cwd=tmp_path)
