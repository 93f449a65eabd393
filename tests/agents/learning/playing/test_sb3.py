"""A model that stable-baselines3 has saved, as an agent."""

import gymnasium as gym
import pytest
import torch
from sb3_contrib import MaskablePPO

from griddojo import InputError
from griddojo_agents import make_agent
from griddojo_agents.agent.names import check_trusted


def test_a_saved_model_is_an_agent_only_with_trust(tmp_path):
    env, path = gym.make("griddojo/Puzzle8-v0"), tmp_path / "model.zip"
    model = MaskablePPO("MlpPolicy", env, seed=0)
    model.save(path)
    with pytest.raises(InputError, match="--trust"):
        make_agent(path, env)
    with pytest.raises(InputError, match="--trust"):
        check_trusted({"opponent": f"{path}, trust=true"}, "a recipe")
    torch.manual_seed(5)
    before, agent = torch.get_rng_state(), make_agent(f"{path},trust=true,temperature=0", env)
    assert torch.equal(before, torch.get_rng_state())
    for seed in range(5):
        observation, info = env.reset(seed=seed)
        expected, _ = model.predict(observation, deterministic=True, action_masks=info["action_mask"])
        assert agent.act(observation, info["action_mask"]) == expected
    with pytest.raises(InputError, match="does not fit"):
        make_agent(f"{path},trust=true", gym.make("griddojo/Puzzle15-v0"))
