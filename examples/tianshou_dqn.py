"""Tianshou's DQN, which finds the mask under the observation's key "mask".

python examples/tianshou_dqn.py Puzzle8-v0 --steps 250000 \\
    --env-args '{"reward": "shaped", "scramble": [1, 30], "max_steps": 60}'
"""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import griddojo  # noqa: F401 - registers the ids
from griddojo_agents.episodes.seeds import training_seed
from tally import Tallied, Tally, main

BOARDS = 64


def train(env_id: str, steps: int, env_args: dict[str, Any], tally: Tally) -> None:
    def make_env() -> Any:
        env = gym.make(env_id, observation="box", observation_keys=("obs", "mask"), **env_args)
        return Tallied(env, tally)

    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002 - Tianshou explores with the global generator
    env, envs = make_env(), DummyVectorEnv([make_env] * BOARDS)
    network = Net(
        state_shape=env.observation_space["obs"].shape, action_shape=int(env.action_space.n), hidden_sizes=[256, 256]
    )
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
    collector = Collector(policy, envs, VectorReplayBuffer(min(steps, 30_000), BOARDS), exploration_noise=True)
    envs.seed(training_seed(0))
    algorithm = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=0.97, target_update_freq=50)
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=1024,  # after each collection Tianshou scans its whole buffer for NaN
            update_step_num_gradient_steps_per_sample=1 / 48,
            batch_size=256,
            verbose=False,
            show_progress=False,
        )
    )


if __name__ == "__main__":
    main(train)
