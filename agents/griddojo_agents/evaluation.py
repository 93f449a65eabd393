"""The one way that agents are measured: always masked, and all on the same starts."""

import math
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.asking import ask, is_seeded, move_seeds, start_episode
from griddojo.core.batch import Batch
from griddojo.core.errors import check_int
from griddojo.core.rng import seed_words
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, IS_TERMINATED, IS_TRUNCATED
from griddojo_agents.progress import progress_bar
from griddojo_agents.registry import agents_in_use
from griddojo_agents.tasks import Task

MAX_EPISODES = 10**7
BATCH_SIZE = 256
_Z_95 = 1.959964

EPISODE = np.dtype([("reward", "f8"), ("length", "i8"), ("illegal_actions", "i8"), ("success", "?")])


@dataclass(frozen=True)
class Evaluation:
    agent: str
    episodes: int
    success_rate: float
    success_interval: tuple[float, float]  # Wilson, 95%
    mean_return: float
    mean_length: float
    illegal_actions: int


def evaluate(
    env: Any,
    agents: Any,
    *,
    episodes: int = 100,
    seed: int = 0,
    env_args: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> list[Evaluation]:
    """Play each agent, a name or an object, on the same episodes. Episode `k` is reset with `seed + k`.

    `env` is an id or an env from `gym.make`; its wrappers are not used. `agents` is one agent or a list.
    """
    task = Task.of(env, env_args).varied()
    episodes, seed = check_int("episodes", episodes, 1, MAX_EPISODES), check_int("seed", seed, 0)
    results = []
    with task.make() as single, agents_in_use(agents, single, seed) as players:
        for label, agent in players:
            with progress_bar(label, episodes, show=progress) as update:
                results.append(_summarise(label, _play_all(task, agent, range(seed, seed + episodes), update)))
    return results


def play_episodes(batch: Batch, agent: Any, seeds: range, on_step: Callable[[int], None], start: Any = None) -> Array:
    """Play one episode for each seed, on the first boards of `batch`. Returns an EPISODE for each.

    `on_step` is told, after the reset and after each step, how many have ended.
    """
    game, boards = batch.game, batch.all[: len(seeds)]
    results, agent_seeds = np.zeros(len(seeds), EPISODE), seed_words(seeds, "agent")
    report = batch.reset(boards, seeds, start and [start] * len(seeds))
    observations, masks = report.observation, report.mask
    start_episode(agent, agent_seeds[0])
    on_step(0)
    while len(boards):
        shaped = observations.reshape(len(boards), *game.observation_shape)
        actions = ask(agent, shaped, masks.view(np.bool_), move_seeds(agent_seeds[boards], results["length"][boards]))
        report = game.new_report(len(boards))
        batch.step(boards, actions, report)
        results["reward"][boards] += report.reward
        results["length"][boards] += 1
        results["illegal_actions"][boards] += report.flags[IS_ILLEGAL]
        results["success"][boards] = report.flags[IS_SUCCESS]
        running = ~(report.flags[IS_TERMINATED] | report.flags[IS_TRUNCATED])
        boards, observations, masks = boards[running], report.observation[running], report.mask[running]
        on_step(len(seeds) - len(boards))
    return results


def wilson_interval(successes: float, trials: int) -> tuple[float, float]:
    centre = successes + _Z_95**2 / 2
    margin = _Z_95 * math.sqrt(successes * (trials - successes) / trials + _Z_95**2 / 4)
    low, high = ((centre + sign * margin) / (trials + _Z_95**2) for sign in (-1, 1))
    return (0.0 if successes == 0 else low), (1.0 if successes == trials else high)


def _play_all(task: Task, agent: Any, seeds: range, update: Callable[[int], None]) -> Array:
    """An agent that only has `act` may remember its episode, so it plays one at a time."""
    size = min(len(seeds), BATCH_SIZE) if is_seeded(agent) or hasattr(agent, "act_batch") else 1
    parts = []
    with closing(task.make_batch(size, "Disabled")) as env:
        for done in range(0, len(seeds), size):
            on_step = lambda ended, before=done: update(before + ended)  # noqa: E731
            parts.append(play_episodes(env.batch, agent, seeds[done : done + size], on_step))
    return np.concatenate(parts)


def _summarise(label: str, results: Array) -> Evaluation:
    successes = int(results["success"].sum())
    return Evaluation(
        agent=label,
        episodes=len(results),
        success_rate=successes / len(results),
        success_interval=wilson_interval(successes, len(results)),
        mean_return=float(results["reward"].mean()),
        mean_length=float(results["length"].mean()),
        illegal_actions=int(results["illegal_actions"].sum()),
    )
