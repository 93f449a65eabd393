"""Masked PPO on griddojo's batched envs, in one file to copy and change.

    python examples/masked_ppo.py --env-id Puzzle8-v0 --out ppo.csv

The mask does two things. It keeps illegal actions from being sampled, and it is stored with each step, so that the
update scores the action under the same distribution that chose it. docs/libraries.md explains each logged column.
"""

import argparse
import csv
import dataclasses
import json
import os
import time
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import griddojo  # noqa: F401 - registers the ids


@dataclasses.dataclass
class Settings:
    """Each is also a flag, such as `--learning-rate`."""

    env_id: str = "Puzzle8-v0"
    env_args: str = "{}"  # as JSON, such as '{"scramble": [1, 30]}'
    seed: int = 0
    total_steps: int = 1_000_000  # over all boards
    num_envs: int = 256
    rollout_steps: int = 32  # on each board, between two updates
    epochs: int = 3  # passes over each rollout
    minibatch_size: int = 1024
    hidden_size: int = 256
    learning_rate: float = 2e-3  # falls linearly to 0
    reward_scale: float = 0.1  # keeps the values near 1, where the network learns them best
    gamma: float = 0.97
    gae_lambda: float = 0.7
    clip_range: float = 0.2  # how far an update may move an action's probability ratio from 1
    value_weight: float = 1.0
    entropy_weight: float = 0.01
    max_grad_norm: float = 0.5
    log_every: int = 7  # updates; more steps than a whole episode, or a row would count only the quick successes
    out: str = os.devnull  # a CSV file for the logged rows


class Network(nn.Module):
    """A policy and a value, on two shared hidden layers."""

    def __init__(self, inputs: int, actions: int, hidden: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Flatten(), nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        )
        self.policy, self.value = nn.Linear(hidden, actions), nn.Linear(hidden, 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Categorical, Tensor]:
        """`masks` is bool. A finite minimum gives an illegal action no probability, and the entropy no NaN."""
        features = self.body(observations.float())
        logits = self.policy(features).masked_fill(~masks, torch.finfo(features.dtype).min)
        return Categorical(logits=logits, validate_args=False), self.value(features).squeeze(1)


class Samples(NamedTuple):
    """A row for each step of a rollout."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor


def estimate_advantages(
    rewards: Tensor, values: Tensor, terminated: Tensor, ended: Tensor, gamma: float, gae_lambda: float
) -> Tensor:
    """Generalised advantage estimation over `(steps, boards)`. `values` has one more step than the rest.

    An episode's last step returns its final observation, so a truncated episode goes on with that one's value.
    """
    advantages, later = torch.zeros_like(rewards), torch.zeros_like(rewards[0])
    for step in reversed(range(len(rewards))):
        error = rewards[step] + gamma * values[step + 1] * ~terminated[step] - values[step]
        advantages[step] = later = error + gamma * gae_lambda * later * ~ended[step]
    return advantages


def ppo_losses(network: Network, batch: Samples, clip_range: float) -> tuple[Tensor, Tensor, Tensor]:
    """The clipped policy loss, the value loss and the entropy."""
    policy, values = network(batch.observations, batch.masks)
    ratios = (policy.log_prob(batch.actions) - batch.log_probabilities).exp()
    gains = torch.minimum(ratios * batch.advantages, ratios.clamp(1 - clip_range, 1 + clip_range) * batch.advantages)
    return -gains.mean(), (values - batch.returns).square().mean(), policy.entropy().mean()


def train(settings: Settings) -> list[dict[str, float]]:
    """Train a new network, and return the logged rows."""
    torch.manual_seed(settings.seed)
    env_args = json.loads(settings.env_args)
    if settings.env_id.startswith("Puzzle"):  # random play almost never solves one, so it needs a hint at each move
        env_args.setdefault("reward", "shaped")
    envs: Any = gym.make_vec(f"griddojo/{settings.env_id}", settings.num_envs, **env_args)
    inputs = int(np.prod(envs.single_observation_space.shape))
    network = Network(inputs, envs.single_action_space.n, settings.hidden_size)
    optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate, eps=1e-5)
    updates = max(1, settings.total_steps // (settings.num_envs * settings.rollout_steps))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, updates)

    observations, info = envs.reset(seed=2**61 + settings.seed * 2**20)  # no evaluation deals from these
    ended, returns_so_far = np.zeros(settings.num_envs, bool), np.zeros(settings.num_envs)
    episodes: list[tuple[float, bool]] = []
    rows, illegal, started = [], 0, time.process_time()
    for update in range(1, updates + 1):
        # Play. The step after an episode's end only resets its board, so it is no sample to learn from.
        steps = []
        with torch.no_grad():
            for _ in range(settings.rollout_steps):
                seen, masks = torch.from_numpy(observations), torch.from_numpy(info["action_mask"]).bool()
                policy, values = network(seen, masks)
                actions, is_sample = policy.sample(), ~ended
                observations, rewards, terminated, truncated, info = envs.step(actions.numpy())
                ended = terminated | truncated
                outcome = (np.float32(rewards * settings.reward_scale), terminated, ended, is_sample)
                steps.append((seen, masks, actions, policy.log_prob(actions), values, *map(torch.as_tensor, outcome)))
                returns_so_far += rewards
                episodes += zip(returns_so_far[ended], info["is_success"][ended], strict=True)
                returns_so_far[ended] = 0
                illegal += int(info["illegal_action"].sum())
            _, last_values = network(torch.from_numpy(observations), torch.from_numpy(info["action_mask"]).bool())

        *chosen, values, scaled, terminals, ends, keep = (torch.stack(column) for column in zip(*steps, strict=True))
        all_values = torch.cat([values, last_values[None]])
        advantages = estimate_advantages(scaled, all_values, terminals, ends, settings.gamma, settings.gae_lambda)
        normalised = (advantages - advantages[keep].mean()) / (advantages[keep].std() + 1e-8)
        samples = Samples._make(column[keep] for column in (*chosen, normalised, advantages + values))

        # Learn.
        for _ in range(settings.epochs):
            order = torch.randperm(len(samples.actions))
            for part in order.tensor_split(max(1, round(len(order) / settings.minibatch_size))):
                batch = Samples._make(column[part] for column in samples)
                policy_loss, value_loss, entropy = ppo_losses(network, batch, settings.clip_range)
                optimizer.zero_grad()
                (policy_loss + settings.value_weight * value_loss - settings.entropy_weight * entropy).backward()
                nn.utils.clip_grad_norm_(network.parameters(), settings.max_grad_norm)
                optimizer.step()
        schedule.step()

        if update % settings.log_every == 0 or update == updates:
            mean_return, success_rate = np.mean(episodes, axis=0) if episodes else (np.nan, np.nan)
            row = {
                "steps": update * settings.num_envs * settings.rollout_steps,
                "cpu_seconds": time.process_time() - started,
                "mean_return": float(mean_return),
                "success_rate": float(success_rate),
                "illegal_actions": illegal,
                "value_loss": value_loss.item(),
                "entropy": entropy.item(),
            }
            print("  ".join(f"{name} {round(value, 3):,}" for name, value in row.items()), flush=True)
            rows.append(row)
            episodes.clear()
    envs.close()
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in dataclasses.asdict(Settings()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default, help="(%(default)s)")
    settings = Settings(**vars(parser.parse_args()))
    with open(settings.out, "w", newline="") as file:  # noqa: PTH123
        rows = train(settings)
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
