"""Turns episodes into samples."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from griddojo.core.agent_calls import move_seeds
from griddojo.core.arrays import Array
from griddojo.core.hooks import RUNNING, SUCCEEDED, TRUNCATED
from griddojo.core.rng import seed_words
from griddojo.core.state import State
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.base import Advice
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.algorithms.supervised.buffer import Samples
from griddojo_agents.learning.stored.description import Description

Advise = Callable[[State, Array, Array], Advice]  # from positions, masks and a seed for each


class Rollouts(NamedTuple):
    """The samples from some episodes, and how each episode went."""

    samples: Samples
    lengths: Array  # one for each episode
    successes: Array

    @classmethod
    def joined(cls, parts: Sequence["Rollouts"]) -> "Rollouts":
        """All of them, in order."""
        samples, lengths, successes = zip(*parts, strict=True)
        return cls(Samples.joined(samples), np.concatenate(lengths), np.concatenate(successes))


def self_play_task(task: Task) -> Task:
    """With varied starts and planes, and in a game of two sides with one player on both."""
    both_sides = {"opponent": None} if issubclass(task.game_type, TwoSidedGame) else {}
    return task.varied().changed({"observation": "planes", **both_sides})


def roll_out(task: Task, seeds: range, advise: Advise, description: Description, outcome_share: float) -> Rollouts:
    """Play an episode for each seed, all at once.

    A step's value is `outcome_share` of the return that followed, worked out in this same way, and the rest
    the advice's value. Where the advice has none, it is all the return.
    """
    with closing(task.make_batch(len(seeds), "Disabled")) as env:
        batch, game, words = env.batch, env.game, seed_words(seeds, "agent")
        boards, report, steps = batch.all, batch.reset(batch.all, seeds), []
        planes, masks = report.observation, report.mask.view(np.bool_)
        while len(boards):
            advice = advise(batch.get_state()[boards], masks, move_seeds(words[boards], batch.episodes.steps[boards]))
            report = game.observations.new_output(len(boards))
            batch.step(boards, advice.actions, report)
            steps.append((boards, planes, masks, advice, report.reward))
            running = batch.episodes.status[boards] == RUNNING
            boards, planes, masks = boards[running], report.observation[running], report.mask[running].view(np.bool_)
    discount = -description.discount if game.two_sided else description.discount
    parts, later = [], np.where(batch.episodes.status == TRUNCATED, np.nan, 0)
    for boards, planes, masks, advice, rewards in reversed(steps):
        outcomes = rewards + discount * later[boards]
        mixed = outcome_share * outcomes + (1 - outcome_share) * advice.values
        fallback = np.where(np.isnan(advice.values), np.where(np.isnan(outcomes), rewards, outcomes), advice.values)
        later[boards] = np.where(np.isnan(mixed), fallback, mixed)
        parts.append(Samples.of(planes, masks, advice.probabilities, later[boards] * description.reward_scale))
    return Rollouts(Samples.joined(parts), batch.episodes.steps, batch.episodes.status == SUCCEEDED)
