"""The one loop that plays episodes, for evaluation, tournaments, video and datasets: always masked."""

import itertools
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from griddojo.core.agent_calls import get_actions, move_seeds, start_episode
from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo.core.rng import seed_words
from griddojo.core.state import History, State
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, IS_TERMINATED, IS_TRUNCATED, RESIGN
from griddojo.core.two_sided.batch import TwoSidedBatch
from griddojo.core.two_sided.hooks import SECOND
from griddojo_agents.episodes.boards import Boards, Step
from griddojo_agents.episodes.starts import Job

#: Against an opponent, `colour` is the agent's side, and `points` is 1 for a win, a half for a draw and otherwise 0.
EPISODE = np.dtype(
    [
        ("reward", "f8"),
        ("length", "i8"),
        ("illegal_actions", "i8"),
        ("success", "?"),
        ("forfeit", "?"),
        ("opponent_forfeit", "?"),
        ("colour", "i1"),
        ("points", "f4"),
    ]
)

#: What is kept besides the results: nothing, the moves for a replay, or also every step for a dataset.
Detail = Literal["none", "moves", "steps"]


class Player(Protocol):
    def act(self, observations: Array, masks: Array, boards: Array, steps: Array) -> Array:
        """An int64 action, or RESIGN, for each of `boards`, whose episodes have had `steps` steps so far."""


class AgentPlayer:
    """An agent on the boards of one job. `seconds` is how long it has taken."""

    def __init__(self, agent: Any, job: Job) -> None:
        self._agent, self._seeds, self.seconds = agent, seed_words(job.seeds, "agent"), 0.0

    def act(self, observations: Array, masks: Array, boards: Array, steps: Array) -> Array:
        if not steps[0]:
            start_episode(self._agent, self._seeds[0])
        seeds, started = move_seeds(self._seeds[boards], steps), time.perf_counter()
        actions = get_actions(self._agent, observations, masks, seeds)
        self.seconds += time.perf_counter() - started
        return actions


class Rollout(NamedTuple):
    """Episodes that were played side by side."""

    job: Job
    results: Array  # an EPISODE for each
    first: State  # after the reset
    last: State
    history: History | None  # unless the detail is "none"
    #: With the detail "steps": for each episode, columns with a row for the reset and then one for each step.
    steps: list[dict[str, Array]]


def play(boards: Boards, players: Sequence[Player], job: Job, detail: Detail = "none") -> Rollout:
    """Play an episode on each board. If there are two players, each moves for one side, in their order."""
    batch, results = boards.batch, np.zeros(boards.batch.size, EPISODE)
    batch.history, log = None if detail == "none" else History(), _StepLog(batch, detail == "steps")
    forfeits = batch.opponent_forfeits.copy() if isinstance(batch, TwoSidedBatch) else None
    running, step = batch.all, boards.reset(job)
    first, observations, masks = batch.get_state(), step.observations, step.masks
    log.add(running, np.zeros(batch.size, np.int64), step)
    while len(running):
        turns = (observations, masks, running, results["length"][running])
        actions = players[0].act(*turns) if len(players) == 1 else _act_in_turn(players, batch, turns)
        step = boards.step(running, actions)
        log.add(running, actions, step)
        results["reward"][running] += step.rewards
        results["length"][running] += 1
        results["illegal_actions"][running] += step.flags[IS_ILLEGAL] & (actions != RESIGN)
        results["forfeit"][running] = (actions == RESIGN) & ~step.flags[IS_SUCCESS]  # unless its opponent did so first
        results["success"][running] = step.flags[IS_SUCCESS]
        goes_on = ~(step.flags[IS_TERMINATED] | step.flags[IS_TRUNCATED])
        running, observations, masks = running[goes_on], step.observations[goes_on], step.masks[goes_on]
    if isinstance(batch, TwoSidedBatch):
        results["opponent_forfeit"] = batch.opponent_forfeits != forfeits
        results["colour"] = batch.position.seat
        results["points"] = (1 + batch.position.seat * batch.position.winner) / 2
    return Rollout(job, results, first, batch.get_state(), batch.history, log.by_episode())


def _act_in_turn(players: Sequence[Player], batch: Batch, turns: tuple[Array, Array, Array, Array]) -> Array:
    movers = batch.position.to_play[turns[2]] == SECOND
    actions = np.empty(len(movers), np.int64)
    for number, player in enumerate(players):
        if (rows := movers == number).any():
            actions[rows] = player.act(*(column[rows] for column in turns))
    return actions


class _StepLog:
    def __init__(self, batch: Batch, is_on: bool) -> None:
        self._batch, self._is_on = batch, is_on
        self._rows: list[dict[str, Array]] = []

    def add(self, boards: Array, actions: Array, step: Step) -> None:
        if self._is_on:
            row = {"board": boards, "action": actions, "reward": step.rewards, "flags": step.flags.T}
            row |= {"observation": step.observations.copy(), "mask": step.masks.copy()}  # an agent may write on them
            self._rows.append(row | {n: getattr(self._batch.position, n)[boards] for n in self._batch.game.info_fields})

    def by_episode(self) -> list[dict[str, Array]]:
        if not self._rows:
            return []
        boards = np.concatenate([row.pop("board") for row in self._rows])
        order, ends = np.argsort(boards, kind="stable"), np.bincount(boards).cumsum()
        columns = {name: np.concatenate([row.pop(name) for row in self._rows])[order] for name in list(self._rows[0])}
        spans = itertools.pairwise([0, *ends])
        return [{name: column[start:end] for name, column in columns.items()} for start, end in spans]
