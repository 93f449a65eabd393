import pytest

from griddojo_agents import train


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """Short scrambles of the 8-puzzle, which are learnt in seconds."""
    overrides = {
        "env_args": {"scramble": 8, "max_steps": 20},
        "steps": 60_000,
        "keep_every": 20_000,
        "train_args": {"reward": "shaped"},
        "network.layers": [64, 64],
        "ppo": {"envs": 128, "rollout": 16, "batch": 256, "epochs": 2, "learning_rate": 0.01, "gae_lambda": 0.7},
        "ppo.entropy": 0.1,
        "validation.times": 2,
        "curriculum.stages": [{"scramble": 3}, {"scramble": 5}],
    }
    return train("puzzle8-ppo", tmp_path_factory.mktemp("runs") / "训练, 1", overrides=overrides)


@pytest.fixture
def tiny():
    """Overrides that make any recipe run in a moment."""
    return {
        "steps": 512,
        "threads": 1,
        "network.layers": [16, 16],
        "ppo.envs": 8,
        "ppo.rollout": 8,
        "ppo.batch": 32,
        "pool.every": 100,
        "curriculum.promote_at": 0,
        "imitation.episodes": 2,
        "imitation.buffer": 300,
        "imitation.batch": 128,
        "alphazero.episodes": 2,
        "alphazero.sims": 4,
        "alphazero.buffer": 300,
        "alphazero.batch": 128,
        "value_iteration.episodes": 4,
        "value_iteration.batch": 128,
        "validation.beam": 0,
        "validation.sims": 0,
        "validation.times": 2,
        "validation.episodes": 4,
    }
