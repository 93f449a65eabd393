"""The one loop in which an agent plays episodes: always masked, and on many boards at once if it can."""

import itertools
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any, Literal, NamedTuple

import numpy as np

from griddojo.core.agent_calls import get_actions, move_seeds, start_episode
from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo.core.opponents import OpponentMix
from griddojo.core.rng import seed_words
from griddojo.core.state import State
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, IS_TERMINATED, IS_TRUNCATED, StepOutput
from griddojo_agents.episodes.specs import AgentSpec, Stage
from griddojo_agents.episodes.starts import Lot

#: `colour` is the agent's in Gomoku, and `points` is 1 for a win, a half for a draw and otherwise 0.
EPISODE = np.dtype(
    [
        ("reward", "f8"),
        ("length", "i8"),
        ("illegal_actions", "i8"),
        ("success", "?"),
        ("colour", "i1"),
        ("points", "f4"),
    ]
)

Detail = Literal["none", "moves", "all"]


class Played(NamedTuple):
    """Episodes that were played side by side."""

    label: str
    lot: Lot
    results: Array  # an EPISODE for each
    seconds: float  # that the agent took
    first: State  # after the reset
    last: State
    #: For each episode, columns with a row for the reset and then one for each step: see `_Log`.
    steps: list[dict[str, Array]]
    opponents: tuple[str, ...] = ()  # the label of each episode's


def play_lot(stage: Stage, entrant: AgentSpec, lot: Lot, detail: Detail = "none") -> Iterator[Played]:
    """An agent or opponent that has only `act` may remember its episode, so it plays one at a time."""
    together = entrant.takes_batches and all(opponent.takes_batches for opponent, _ in stage.opponents)
    size = len(lot.seeds) if together else 1
    with (
        stage.opened() as task,
        task.make() as env,
        entrant.playing(env, lot.seeds[0]) as agent,
        closing(task.changed({"color": lot.colour} if lot.colour else {}).make_batch(size, "Disabled")) as boards,
    ):
        for done in range(0, len(lot.seeds), size):
            played = _play(boards.batch, entrant.label, agent, lot.part(slice(done, done + size)), detail)
            if stage.opponents:
                drawn = OpponentMix(task.arguments["opponent"], task.make).pick(played.first.position.opponent_seed)
                played = played._replace(opponents=tuple(stage.opponents[index][0].label for index in drawn))
            yield played


def warm_up(stage: Stage, entrant: AgentSpec, lot: Lot) -> None:
    """Have a spare copy of the agent make one move, so that loading kernels and tables is not on its clock."""
    with stage.task.make() as env, entrant.playing(env, 0) as agent:
        observation, _ = env.reset(seed=lot.seeds[0], options=dict(lot.starts[0]) if lot.starts else None)
        get_actions(agent, observation[None], env.action_masks()[None], np.zeros(1, np.uint64))


def _play(batch: Batch, label: str, agent: Any, lot: Lot, detail: Detail) -> Played:
    game, boards, log = batch.game, batch.all, _Log(batch, detail)
    results, agent_seeds, seconds = np.zeros(batch.size, EPISODE), seed_words(lot.seeds, "agent"), 0.0
    report = batch.reset(boards, lot.seeds, lot.starts)
    first, observations, masks = batch.get_state(), report.observation, report.mask
    log.add(boards, np.zeros(batch.size, np.int64), report)
    start_episode(agent, agent_seeds[0])
    while len(boards):
        shaped = observations.reshape(len(boards), *game.observation_shape)
        seeds, started = move_seeds(agent_seeds[boards], results["length"][boards]), time.perf_counter()
        actions = get_actions(agent, shaped, masks.view(np.bool_), seeds)
        seconds += time.perf_counter() - started
        report = game.new_output(len(boards))
        batch.step(boards, actions, report)
        log.add(boards, actions, report)
        results["reward"][boards] += report.reward
        results["length"][boards] += 1
        results["illegal_actions"][boards] += report.flags[IS_ILLEGAL]
        results["success"][boards] = report.flags[IS_SUCCESS]
        running = ~(report.flags[IS_TERMINATED] | report.flags[IS_TRUNCATED])
        boards, observations, masks = boards[running], report.observation[running], report.mask[running]
    if "seat" in batch.position._fields:
        results["colour"] = batch.position.seat
        results["points"] = (1 + batch.position.seat * batch.position.winner) / 2
    return Played(label, lot, results, seconds, first, batch.get_state(), log.by_episode())


class _Log:
    """Notes each step of each board. With the detail "all" that includes observations and masks."""

    def __init__(self, batch: Batch, detail: Detail) -> None:
        self._batch, self._detail = batch, detail
        self._rows: list[dict[str, Array]] = []
        self._fields = [name for name in ("last", *batch.game.info_fields) if name in batch.position._fields]

    def add(self, boards: Array, actions: Array, report: StepOutput) -> None:
        if self._detail == "none":
            return
        row = {"board": boards, "action": actions, "reward": report.reward, "flags": report.flags.T}
        row |= {name: getattr(self._batch.position, name)[boards] for name in self._fields}
        if self._detail == "all":
            row |= {"observation": report.observation.copy(), "mask": report.mask.copy()}  # an agent may write on them
        self._rows.append(row)

    def by_episode(self) -> list[dict[str, Array]]:
        if not self._rows:
            return []
        boards = np.concatenate([row.pop("board") for row in self._rows])
        order, ends = np.argsort(boards, kind="stable"), np.bincount(boards).cumsum()
        columns = {name: np.concatenate([row.pop(name) for row in self._rows])[order] for name in list(self._rows[0])}
        spans = itertools.pairwise([0, *ends])
        return [{name: column[start:end] for name, column in columns.items()} for start, end in spans]
