"""What a worker does for an evaluation."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.episodes.guarded import GuardedPlayer
from griddojo_agents.episodes.playing import AgentRollout, TaskSpec
from griddojo_agents.episodes.specs import AgentSpec
from griddojo_agents.episodes.starts import Job
from griddojo_agents.episodes.traces import Trace, agent_replay, agent_trace
from griddojo_agents.evaluation.mistakes import JobReview
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.replays import Replay

#: An agent's row in the evaluation, and which of that row's runs it is.
Key = tuple[int, int]


class Example(NamedTuple):
    is_success: bool
    episode: int
    replay: Replay


class Needs(NamedTuple):
    """What is wanted of each job besides its results."""

    examples: int  # the replays of this many of its first failures, and of as many successes
    review: JobReview | None  # an empty one, with the notation to use
    moves: bool  # for a folder, from which either can be made later


class JobResult(NamedTuple):
    numbers: Array
    results: Array  # an EPISODE for each
    seconds: float
    boards: Array  # the starts
    usage: list[Usage]  # one for each episode, if the agent is a language model
    #: Each episode's moves, where they are at hand. One with a transcript is a whole replay.
    episodes: Sequence[Trace | Replay | None]
    review: JobReview | None = None
    examples: Sequence[Example] = ()
    is_reused: bool = False  # from a folder


class JobRunner:
    """Plays a job unless it comes with its result, and then makes what is needed from the moves."""

    def __init__(self, task: TaskSpec, specs: dict[Key, AgentSpec], needs: Needs, time_limit: float | None) -> None:
        self._task, self._specs, self._needs, self._time_limit = task, specs, needs, time_limit
        self._judge: Judge | None = None
        self._cold = {key for key, spec in specs.items() if spec.is_ours and not spec.concurrency}
        self._guarded: dict[Key, GuardedPlayer] = {}

    def __call__(self, work: tuple[Key, Job, JobResult | None]) -> tuple[Key, JobResult]:
        key, job, done = work
        return key, self._examined(job, done or self._play(key, job))

    def close(self) -> None:
        while self._guarded:
            self._guarded.popitem()[1].close()

    def _play(self, key: Key, job: Job) -> JobResult:
        spec, guarded = self._specs[key], self._guard(key)
        if key in self._cold and guarded is None:
            self._task.warm_up(spec, job)
            self._cold.remove(key)
        results, boards, seconds, usage, episodes = [], [], 0.0, [], []
        for played in self._task.play(spec, job, "moves" if any(self._needs) else "none", guarded):
            results.append(played.rollout.results)
            boards.append(played.rollout.first.board)
            seconds += played.seconds
            usage += [Usage.of(played.transcript)] if spec.concurrency else []
            episodes += _moves(played, spec.label)
        return JobResult(job.numbers, np.concatenate(results), seconds, np.concatenate(boards), usage, episodes)

    def _examined(self, job: Job, done: JobResult) -> JobResult:
        game, examples = self._task.task_of(job).game(), []
        review = copy.deepcopy(self._needs.review) if done.review is None else None
        left = dict.fromkeys((False, True), self._needs.examples)
        for row, moves in enumerate(done.episodes):
            is_success, episode = bool(done.results["success"][row]), int(job.numbers[row])
            if moves is None or not (left[is_success] or review):
                continue
            replay = moves.replay(game, info=job.info(row)) if isinstance(moves, Trace) else moves
            if left[is_success]:
                left[is_success] -= 1
                examples.append(Example(is_success, episode, replay))
            if review:
                self._judge = self._judge or Judge(game)
                review.add(self._judge, replay, episode, int(done.results["colour"][row]))
        return done._replace(review=review or done.review, examples=examples)

    def _guard(self, key: Key) -> GuardedPlayer | None:
        """Only the latest agent's is kept, since it may have a process of its own."""
        if self._time_limit is not None and key not in self._guarded:
            self.close()
            self._guarded[key] = GuardedPlayer(self._specs[key], self._task.task, self._time_limit, is_strict=False)
        return self._guarded.get(key)


def _moves(played: AgentRollout, label: str) -> list[Trace | Replay]:
    if played.rollout.history is None:
        return []
    keep = agent_replay if played.transcript or played.opponents_transcript else agent_trace
    return [keep(played, row, label) for row in range(len(played.rollout.results))]
