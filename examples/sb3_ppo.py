"""MaskablePPO from sb3-contrib on the native batch, under `VecNormalize` and `VecFrameStack`.

python examples/sb3_ppo.py Puzzle8-v0 --steps 614400 --env-args '{"reward": "shaped"}'
"""

from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv, VecFrameStack, VecNormalize
from torch import nn

from griddojo_agents import make_sb3_vec_env
from griddojo_agents.episodes.seeds import training_seed
from tally import Tally, main


def train(env_id: str, steps: int, env_args: dict[str, Any], tally: Tally) -> None:
    envs: VecEnv = make_sb3_vec_env(env_id, n_envs=128, observation="box", **env_args)
    envs = VecFrameStack(VecNormalize(envs, gamma=0.97), n_stack=2, channels_order="first")
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": nn.ReLU},
        n_steps=min(32, steps // 128),
        batch_size=512,
        n_epochs=3,
        learning_rate=lambda left: 2e-3 * left,
        gamma=0.97,
        gae_lambda=0.7,
        ent_coef=0.01,
        seed=0,
    )
    envs.seed(training_seed(0))  # the model has just given the boards its own seed, which `evaluate` tests on

    def count(known: dict[str, Any], _: dict[str, Any]) -> bool:
        illegal, success = (
            np.array([info[key] for info in known["infos"]]) for key in ("illegal_action", "is_success")
        )
        tally.add(illegal, success[known["dones"]])
        return True

    model.learn(steps, callback=count)


if __name__ == "__main__":
    main(train)
