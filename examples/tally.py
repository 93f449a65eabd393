"""What the examples of other libraries share: their command line, and a count of how training goes."""

import argparse
import collections
import json
import time
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
import numpy as np


class Tally:
    """Counts steps and illegal actions as the env reports them, and prints a line every `every` steps."""

    def __init__(self, every: int = 50_000) -> None:
        self.steps = self.illegal_actions = 0
        self.successes: collections.deque[bool] = collections.deque(maxlen=500)
        self._every, self._started = every, time.process_time()

    def add(self, illegal: Any, successes: Iterable[bool]) -> None:
        """`illegal` has a flag for each step, and `successes` one for each episode that has ended."""
        before = self.steps
        self.steps += np.size(illegal)
        self.illegal_actions += int(np.sum(illegal))
        self.successes.extend(successes)
        if self.steps // self._every > before // self._every:
            print(self, flush=True)

    def __str__(self) -> str:
        return (
            f"{self.steps:,} steps, {self.illegal_actions} illegal, {time.process_time() - self._started:.0f} CPU s; "
            f"{sum(self.successes)} of the last {len(self.successes)} episodes succeeded"
        )


class Tallied(gym.Wrapper[Any, Any, Any, Any]):
    """A single env that adds each of its steps to a tally."""

    def __init__(self, env: gym.Env[Any, Any], tally: Tally) -> None:
        super().__init__(env)
        self._tally = tally

    def step(self, action: Any) -> Any:
        _, _, terminated, truncated, info = result = self.env.step(action)
        self._tally.add(info["illegal_action"], [info["is_success"]] if terminated or truncated else [])
        return result


def main(train: Callable[[str, int, dict[str, Any], Tally], None]) -> None:
    """Call `train(env_id, steps, env_args, tally)` for each id on the command line."""
    parser = argparse.ArgumentParser()
    parser.add_argument("env_ids", nargs="+", help="such as Puzzle8-v0")
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--env-args", type=json.loads, default={}, help="as JSON")
    arguments = parser.parse_args()
    for env_id in arguments.env_ids:
        train(f"griddojo/{env_id}", arguments.steps, arguments.env_args, tally := Tally())
        print(f"{env_id}: {tally}")
