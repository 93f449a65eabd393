"""What a worker does for an evaluation."""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.episodes.guarded import GuardedPlayer
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.replaying import agent_replay
from griddojo_agents.episodes.specs import AgentSpec
from griddojo_agents.episodes.starts import Job
from griddojo_agents.evaluation.mistakes import JobReview
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.replays import Replay

#: An agent's row in the evaluation, and which of that row's runs it is.
Key = tuple[int, int]


class Example(NamedTuple):
    is_success: bool
    episode: int
    replay: Replay


class JobResult(NamedTuple):
    numbers: Array
    results: Array  # an EPISODE for each
    seconds: float
    boards: Array  # the starts
    examples: list[Example]
    review: JobReview | None
    usage: list[Usage]  # one for each episode, if the agent is a language model


class JobRunner:
    """Plays a job, and keeps the replays of its first failures and its first successes, `kept` of each."""

    def __init__(
        self, task: TaskSpec, specs: dict[Key, AgentSpec], kept: int, time_limit: float | None, review: bool
    ) -> None:
        self._task, self._specs, self._kept, self._time_limit = task, specs, kept, time_limit
        self._is_reviewed = review
        self._judge: Judge | None = None
        self._cold = {key for key, spec in specs.items() if spec.is_ours and not spec.concurrency}
        self._guarded: dict[Key, GuardedPlayer] = {}

    def __call__(self, work: tuple[Key, Job]) -> tuple[Key, JobResult]:
        key, job = work
        spec, guarded = self._specs[key], self._guard(key)
        if key in self._cold and guarded is None:
            self._task.warm_up(spec, job)
            self._cold.remove(key)
        results, boards, seconds, examples, usage = [], [], 0.0, [], []
        review = JobReview() if self._is_reviewed else None
        left = {False: self._kept, True: self._kept}
        for played in self._task.play(spec, job, "moves" if self._kept or review else "none", guarded):
            rollout = played.rollout
            results.append(rollout.results)
            boards.append(rollout.first.board)
            seconds += played.seconds
            usage += [Usage.of(played.transcript)] if spec.concurrency else []
            for row, is_success in enumerate(rollout.results["success"].tolist()):
                if not (left[is_success] or review):
                    continue
                episode, replay = int(rollout.job.numbers[row]), agent_replay(played, row, spec.label)
                if left[is_success]:
                    left[is_success] -= 1
                    examples.append(Example(is_success, episode, replay))
                if review:
                    self._judge = self._judge or Judge(replay.game)
                    review.add(self._judge, replay, episode, int(rollout.results["colour"][row]))
        columns = np.concatenate(results), seconds, np.concatenate(boards)
        return key, JobResult(job.numbers, *columns, examples, review, usage)

    def close(self) -> None:
        while self._guarded:
            self._guarded.popitem()[1].close()

    def _guard(self, key: Key) -> GuardedPlayer | None:
        """Only the latest agent's is kept, since it may have a process of its own."""
        if self._time_limit is not None and key not in self._guarded:
            self.close()
            self._guarded[key] = GuardedPlayer(self._specs[key], self._task.task, self._time_limit, is_strict=False)
        return self._guarded.get(key)
