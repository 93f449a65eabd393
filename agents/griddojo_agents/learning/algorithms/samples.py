"""Samples to learn from: how episodes are turned into them, and the replay buffer that keeps the latest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.agent_calls import move_seeds
from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo.core.env import GameEnv
from griddojo.core.game import Game
from griddojo.core.hooks import RUNNING, SUCCEEDED, TRUNCATED
from griddojo.core.planning import observe
from griddojo.core.rng import seed_words
from griddojo.core.state import State, put, take
from griddojo.core.stepping import StepOutput
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.base import Advice, Adviser
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.stored.recipes import SupervisedSettings
from griddojo_agents.learning.stored.weights import Description

Advise = Callable[[State, Array, Array], Advice]  # from positions, masks and a seed for each


class Samples(NamedTuple):
    """Positions with their targets, one a row."""

    planes: Array  # uint8: the flat planes, eight cells to a byte
    masks: Array  # uint8: likewise
    policies: Array  # float16 (samples, actions)
    values: Array  # float32 (samples,), in the network's units

    @classmethod
    def of(cls, planes: Array, masks: Array, policies: Array, values: Array) -> "Samples":
        """Those with something to learn: there was a choice, and the policy favours an action that was offered."""
        policies = policies * masks
        kept = (masks.sum(axis=1) > 1) & (policies.sum(axis=1) > 0)
        policies = policies[kept] / policies[kept].sum(axis=1, keepdims=True)
        policies = (policies * (policies >= np.finfo(np.float16).tiny)).astype(np.float16)  # less converts slowly
        bits = (np.packbits(array.reshape(len(kept), -1)[kept], axis=1) for array in (planes, masks))
        return cls(next(bits), next(bits), policies, values[kept].astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        """All of them, in order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def packed_widths(game: Game) -> tuple[int, int]:
    """The bytes of a sample's planes and of its mask."""
    return -(-game.num_planes * game.cells // 8), -(-game.num_actions // 8)


class Buffer:
    """Keeps the latest `capacity` samples."""

    def __init__(self, game: Game, capacity: int) -> None:
        self._game, self._capacity, self._added = game, capacity, 0
        planes, masks = packed_widths(game)
        self._samples = Samples(
            np.empty((capacity, planes), np.uint8),
            np.empty((capacity, masks), np.uint8),
            np.empty((capacity, game.num_actions), np.float16),
            np.empty(capacity, np.float32),
        )

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, samples: Samples) -> None:
        """Overwrite the oldest samples with these."""
        count = min(len(samples.values), self._capacity)
        put(self._samples, np.arange(self._added, self._added + count) % self._capacity, (a[:count] for a in samples))
        self._added += count

    def draw(self, count: int, rng: np.random.Generator, share: float = 1, fewest: int = 1) -> Samples:
        """With replacement, from the latest `share` of all that were ever added. Planes and masks come unpacked."""
        latest = min(len(self), max(fewest, round(share * self._added)))
        rows = (rng.integers(latest, size=count) + (self._added - latest) * (latest < len(self))) % self._capacity
        planes, masks, policies, values = take(self._samples, rows)
        planes = np.unpackbits(planes, axis=1, count=self._game.num_planes * self._game.cells).view(np.int8)
        masks = np.unpackbits(masks, axis=1, count=self._game.num_actions).view(np.bool_)
        return Samples(planes, masks, policies, values)

    def get_state(self) -> dict[str, Any]:
        """The samples, and where the next one goes."""
        return {"added": self._added, "samples": [array[: len(self)] for array in self._samples]}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from what `get_state` gave."""
        self._added = max(0, int(state["added"]))
        put(self._samples, slice(len(self)), state["samples"])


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


@contextmanager
def teacher_for(task: Task, name: str, seed: int) -> Iterator[tuple[Any, GameEnv]]:
    """A new teacher for a training task, and the env that it was made for."""
    with (
        self_play_task(task).changed({"observation": task.arguments.get("observation", "planes")}).make() as env,
        agents_in_use(name, env, seed % 2**31) as ((_, teacher),),
    ):
        yield teacher, env


def ask_searcher(searcher: Adviser, state: State, masks: Array, seeds: Array) -> Advice:
    """An `Advise`, once it has its searcher."""
    return searcher.advise(observe(state, "planes" if searcher.takes_planes else "pixels"), masks, seeds)


def roll_out(
    task: Task,
    seeds: range,
    advise: Advise,
    description: Description,
    settings: SupervisedSettings,
    opener: Callable[[Batch, np.random.Generator], None] | None = None,
) -> Rollouts:
    """Play an episode for each seed, all at once. The task and each of the `easier` settings deal an equal share.

    An `opener` makes first moves that are not learned from.

    A step's value is `outcome_share` of the return that followed, worked out in this same way, and the rest
    the advice's value. Where the advice has none, it is all the return.
    """
    with closing(task.make_batch(len(seeds), "Disabled")) as env:
        batch, game, words = env.batch, env.game, seed_words(seeds, "agent")
        boards, report, steps = batch.all, _deal(batch, seeds, settings.easier), []
        if opener:
            opener(batch, np.random.default_rng(seeds.start))
            report = batch.look()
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
        mixed = settings.outcome_share * outcomes + (1 - settings.outcome_share) * advice.values
        fallback = np.where(np.isnan(advice.values), np.where(np.isnan(outcomes), rewards, outcomes), advice.values)
        later[boards] = np.where(np.isnan(mixed), fallback, mixed)
        parts.append(Samples.of(planes, masks, advice.probabilities, later[boards] * description.reward_scale))
    return Rollouts(Samples.joined(parts), batch.episodes.steps, batch.episodes.status == SUCCEEDED)


def _deal(batch: Batch, seeds: range, easier: list[dict[str, Any]]) -> StepOutput:
    report, kinds = batch.reset(batch.all, seeds), 1 + len(easier)
    for kind, difficulty in enumerate(easier):
        rows = slice((kind - seeds.start) % kinds, None, kinds)
        if seeds[rows]:
            batch.set_difficulty(**{name: getattr(batch.game, name) for name in batch.difficulty} | difficulty)
            batch.reset(batch.all[rows].copy(), seeds[rows])
    return batch.look() if easier else report
