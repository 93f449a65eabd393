"""TorchRL's PPO on the native batch, with a `MaskedCategorical` policy.

python examples/torchrl_ppo.py Puzzle8-v0 --steps 819200 --env-args '{"reward": "shaped"}'
"""

import math
from typing import Any

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, RewardScaling, TransformedEnv
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import griddojo  # noqa: F401 - registers the ids
from griddojo_agents.episodes.seeds import training_seed
from tally import Tally, main

BOARDS = 256


def train(env_id: str, steps: int, env_args: dict[str, Any], tally: Tally) -> None:
    torch.manual_seed(0)
    options = {"observation": "box", "observation_keys": ("observation", "mask"), **env_args}
    batch: Any = gym.make_vec(env_id, BOARDS, autoreset_mode="Disabled", **options)
    batch = TalliedBatch(batch, tally)
    env = GymWrapper(batch, categorical_action_encoding=True)
    env = TransformedEnv(env, RewardScaling(loc=0, scale=0.1))
    env.set_seed(training_seed(0))

    def network(outputs: int) -> nn.Module:
        inputs = math.prod(batch.single_observation_space["observation"].shape)
        return nn.Sequential(nn.Flatten(-3), MLP(inputs, outputs, num_cells=[128, 128], activation_class=nn.ReLU))

    scores = TensorDictSequential(
        TensorDictModule(network(int(batch.single_action_space.n)), ["observation"], ["logits"]),
        TensorDictModule(torch.Tensor.bool, ["mask"], ["legal"]),
    )
    keys = {"logits": "logits", "mask": "legal"}
    actor = ProbabilisticActor(scores, keys, distribution_class=MaskedCategorical, return_log_prob=True)
    critic = ValueOperator(network(1), ["observation"])
    advantage = GAE(gamma=0.97, lmbda=0.7, value_network=critic, average_gae=True)
    loss = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
    optimizer = torch.optim.Adam(loss.parameters(), 2e-3)

    collector = Collector(
        env, actor, frames_per_batch=min(32 * BOARDS, steps), total_frames=steps, auto_register_policy_transforms=True
    )
    for rollout in collector:
        with torch.no_grad():
            samples = advantage(rollout).reshape(-1)
        for _ in range(3):
            for part in torch.randperm(len(samples)).split(1024):
                losses = loss(samples[part])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
                optimizer.step()
    collector.shutdown()


class TalliedBatch(gym.vector.VectorWrapper):
    """Adds each step to a tally."""

    def __init__(self, env: Any, tally: Tally) -> None:
        super().__init__(env)
        self._tally, self.autoreset_mode = tally, env.autoreset_mode  # TorchRL reads the mode here

    def step(self, actions: Any) -> Any:
        _, _, terminated, truncated, info = result = self.env.step(actions)
        self._tally.add(info["illegal_action"], info["is_success"][terminated | truncated])
        return result


if __name__ == "__main__":
    main(train)
