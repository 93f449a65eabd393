"""Masked double DQN on griddojo's batched envs, in one file to copy and change.

    python examples/masked_dqn.py --env-id Puzzle8-v0 --out dqn.csv

The mask is needed in three places: for the greedy action, for the random one, and for the best next action in the
target. So the buffer stores each step's next mask. docs/libraries.md explains each logged column.
"""

import argparse
import copy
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

import griddojo  # noqa: F401 - registers the ids


@dataclasses.dataclass
class Settings:
    """Each is also a flag, such as `--learning-rate`."""

    env_id: str = "Puzzle8-v0"
    env_args: str = "{}"  # as JSON, such as '{"scramble": [1, 30]}'
    seed: int = 0
    total_steps: int = 1_000_000  # over all boards
    num_envs: int = 128  # each step of them all is followed by one update
    buffer_size: int = 100_000  # steps
    learning_starts: int = 5000  # steps
    batch_size: int = 256
    hidden_size: int = 256
    learning_rate: float = 1e-3  # falls linearly to 0
    reward_scale: float = 0.1  # keeps the values near 1, where the network learns them best
    gamma: float = 0.97
    target_every: int = 50  # updates between two copies to the target network
    final_epsilon: float = 0.05  # the share of random actions, which starts at 1
    exploration_share: float = 0.2  # the part of the run over which epsilon falls
    log_every: int = 250  # steps of all boards
    out: str = os.devnull  # a CSV file for the logged rows


class Transitions(NamedTuple):
    """A row for each step. The planes are kept as int8, at a quarter of the memory of floats."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor
    terminated: Tensor
    next_observations: Tensor
    next_masks: Tensor  # bool


class ReplayBuffer:
    """The latest `capacity` transitions."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0

    def add(self, new: Transitions) -> None:
        if not self.added:
            self.stored = Transitions._make(part.new_zeros(self.capacity, *part.shape[1:]) for part in new)
        places = (self.added + torch.arange(len(new.actions))) % self.capacity
        for column, part in zip(self.stored, new, strict=True):
            column[places] = part
        self.added += len(places)

    def sample(self, count: int) -> Transitions:
        places = torch.randint(min(self.added, self.capacity), (count,))
        return Transitions._make(column[places] for column in self.stored)


def best_legal(scores: Tensor, masks: Tensor) -> Tensor:
    """Each row's highest-scoring action among those that its bool mask offers."""
    return scores.masked_fill(~masks, -torch.inf).argmax(dim=1)


def td_targets(network: nn.Module, target: nn.Module, batch: Transitions, gamma: float) -> Tensor:
    """The network picks the best legal next action, and the target network values it.

    Only a termination ends the return. A truncated episode goes on with the value of its final observation.
    """
    with torch.no_grad():
        following = batch.next_observations.float()
        best = best_legal(network(following), batch.next_masks)
        return batch.rewards + gamma * target(following).gather(1, best[:, None]).squeeze(1) * ~batch.terminated


def train(settings: Settings) -> list[dict[str, float]]:
    """Train a new network, and return the logged rows."""
    torch.manual_seed(settings.seed)
    env_args = json.loads(settings.env_args)
    if settings.env_id.startswith("Puzzle"):  # random play almost never solves one, so it needs a hint at each move
        env_args.setdefault("reward", "shaped")
    envs: Any = gym.make_vec(f"griddojo/{settings.env_id}", settings.num_envs, **env_args)
    inputs, hidden = int(np.prod(envs.single_observation_space.shape)), settings.hidden_size
    network = nn.Sequential(
        nn.Flatten(),
        nn.Linear(inputs, hidden),
        nn.ReLU(),
        nn.Linear(hidden, hidden),
        nn.ReLU(),
        nn.Linear(hidden, envs.single_action_space.n),
    )
    target, buffer = copy.deepcopy(network), ReplayBuffer(settings.buffer_size)
    optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    iterations = max(1, settings.total_steps // settings.num_envs)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, iterations)

    observations, info = envs.reset(seed=2**61 + settings.seed * 2**20)  # no evaluation deals from these
    ended, returns_so_far = np.zeros(settings.num_envs, bool), np.zeros(settings.num_envs)
    episodes: list[tuple[float, bool]] = []
    rows, illegal, loss, started = [], 0, torch.tensor(torch.nan), time.process_time()
    for iteration in range(1, iterations + 1):
        # Play. An exploring board scores its actions at random, so it too takes a legal one.
        explored = min(1.0, iteration / (settings.exploration_share * iterations))
        epsilon = 1 - explored * (1 - settings.final_epsilon)
        seen, masks = torch.from_numpy(observations), torch.from_numpy(info["action_mask"]).bool()
        with torch.no_grad():
            explores = torch.rand(settings.num_envs, 1) < epsilon
            actions = best_legal(torch.where(explores, torch.rand(masks.shape), network(seen.float())), masks)
        observations, rewards, terminated, truncated, info = envs.step(actions.numpy())

        # The step after an episode's end only resets its board, so it is no transition to learn from.
        outcome = (np.float32(rewards * settings.reward_scale), terminated, observations, info["action_mask"] != 0)
        keep = torch.from_numpy(~ended)
        buffer.add(Transitions._make(column[keep] for column in (seen, actions, *map(torch.as_tensor, outcome))))
        ended = terminated | truncated
        returns_so_far += rewards
        episodes += zip(returns_so_far[ended], info["is_success"][ended], strict=True)
        returns_so_far[ended] = 0
        illegal += int(info["illegal_action"].sum())

        # Learn.
        if buffer.added >= settings.learning_starts:
            batch = buffer.sample(settings.batch_size)
            values = network(batch.observations.float()).gather(1, batch.actions[:, None]).squeeze(1)
            loss = nn.functional.huber_loss(values, td_targets(network, target, batch, settings.gamma))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            if iteration % settings.target_every == 0:
                target.load_state_dict(network.state_dict())

        if iteration % settings.log_every == 0 or iteration == iterations:
            mean_return, success_rate = np.mean(episodes, axis=0) if episodes else (np.nan, np.nan)
            row = {
                "steps": iteration * settings.num_envs,
                "cpu_seconds": time.process_time() - started,
                "mean_return": float(mean_return),
                "success_rate": float(success_rate),
                "illegal_actions": illegal,
                "td_loss": loss.item(),
                "epsilon": epsilon,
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
