"""Has one agent play a job's episodes, in a form that any worker can set up."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from griddojo.core.agent_calls import get_actions, tell_opening
from griddojo.core.rng import seed_words
from griddojo.core.starts import read_starts
from griddojo.core.two_sided.batch import TwoSidedBatch
from griddojo.core.two_sided.opponents import MAX_OPPONENTS
from griddojo.text.rules import text_rules_of
from griddojo_agents.agent.fingerprints import opponents_in
from griddojo_agents.agent.registry import check_agents
from griddojo_agents.agent.remote import transcript_of
from griddojo_agents.agent.transcripts import Exchange
from griddojo_agents.episodes.boards import Boards, WrappedBoard, refuse_wrappers, rewrapped
from griddojo_agents.episodes.guarded import GuardedPlayer
from griddojo_agents.episodes.loop import AgentPlayer, Detail, Rollout, play
from griddojo_agents.episodes.specs import MAX_AGENTS, AgentSpec, agent_specs, concurrency_of
from griddojo_agents.episodes.starts import Job
from griddojo_agents.episodes.tasks import Task, wrappers_of


class AgentRollout(NamedTuple):
    rollout: Rollout
    seconds: float  # that the agent took
    players: list[tuple[str, ...]]  # for each episode, the agent's label, or those of both sides in their order
    fault: str  # why a guarded agent forfeited
    #: The agent's and its opponent's, if they are language models, which play one episode at a time.
    transcript: tuple[Exchange, ...]
    opponents_transcript: tuple[Exchange, ...]


class TaskSpec(NamedTuple):
    """A task without what only this machine has: its opponents are specs too, and a picture's path is left out."""

    task: Task
    opponents: list[tuple[AgentSpec, float]]
    wrapped: gym.Env[Any, Any] | None  # the user's env, if it has wrappers to play through

    @classmethod
    def of(cls, task: Task, env: Any = None) -> "TaskSpec":
        """`task` has passed `check`, or has been made once. `env` is what it was made from."""
        if (boards := task.arguments.get("boards")) is not None:  # a worker may not have their file
            with task.make() as single:
                task = task.changed({"boards": read_starts(boards, single.game)})
        written = text_rules_of(task.game()).notation_options  # which a language model's prompts follow
        notation = {name: value for name, value in task.arguments.items() if name in written}
        task, opponents = task._replace(arguments=task.game_type.portable(task.arguments) | notation), []
        if (opponent := task.arguments.get("opponent")) is not None:
            names, weights = zip(*(opponent if isinstance(opponent, list | tuple) else [(opponent, 1)]), strict=True)
            task = task.changed({"opponent": None})
            with task.make() as alone:
                opponents = list(zip(agent_specs(names, alone, 0, MAX_OPPONENTS), weights, strict=True))
        if not isinstance(env, gym.Env):
            refuse_wrappers(env, "only those around a single env can be played through")
        return cls(task, opponents, env if isinstance(env, gym.Env) and wrappers_of(env) else None)

    @classmethod
    def check(cls, task: Task, env: Any, agents: list[Any]) -> None:
        """Refuse a mistake in the name of any agent or opponent, before one of them is loaded."""
        with cls.of(task.alone(), env).env() as alone:
            check_agents([*agents, *opponents_in(task.arguments)], alone)
        task.make().close()

    def agent_specs(self, agents: Any, seed: int, most: int = MAX_AGENTS) -> list[AgentSpec]:
        with self.env() as env:
            return agent_specs(agents, env, seed, most)

    def env(self) -> AbstractContextManager[gym.Env[Any, Any]]:
        """One that agents can be made for: it has the wrappers, and no opponent."""
        return self.task.make() if self.wrapped is None else rewrapped(self.wrapped, self.task)

    def task_of(self, job: Job) -> Task:
        return self.task.changed({"color": job.colour} if job.colour else {})

    def concurrency(self, spec: AgentSpec) -> int:
        """How many of this agent's episodes may be under way at once, or 0 if no language model takes part."""
        return concurrency_of([spec, *(each for each, _ in self.opponents)], is_wrapped=self.wrapped is not None)

    def play(
        self, spec: AgentSpec, job: Job, detail: Detail = "none", guarded: GuardedPlayer | None = None
    ) -> Iterator[AgentRollout]:
        """An agent or opponent that has only `act` may remember its episode, so it plays one at a time.

        So does one that is `guarded`, whose faults are forfeits.
        """
        with ExitStack() as stack:
            env: gym.Env[Any, Any] = stack.enter_context(self.task.make())
            task = self.task_of(job)
            if mix := [(stack.enter_context(each.made(env, 0)), weight) for each, weight in self.opponents]:
                task = task.changed({"opponent": mix})
            is_keyed = task.arguments.get("observation_keys") and not spec.is_built_in
            if self.wrapped is not None or is_keyed:
                env = stack.enter_context(task.make() if self.wrapped is None else rewrapped(self.wrapped, task))
                is_unreadable = env.observation_space != env.get_wrapper_attr("game").observations.space()
                boards: Boards = WrappedBoard(env, bare=spec.is_ours and is_unreadable)
            else:
                together = spec.takes_batches and all(each.takes_batches for each, _ in self.opponents)
                size = len(job.seeds) if together and guarded is None else 1
                boards = Boards(stack.enter_context(closing(task.make_batch(size, "Disabled"))).batch)
            agent = None if guarded else stack.enter_context(spec.made(env, job.seeds[0]))
            for done in range(0, len(job.seeds), boards.batch.size):
                part = job.part(slice(done, done + boards.batch.size))
                for start in part.starts or ():
                    tell_opening(agent, boards.batch.game, start)
                player, seeds = guarded or AgentPlayer(agent, part), seed_words(part.seeds[:1], "agent")
                with guarded.game(seeds, part.starts and part.starts[0]) if guarded else nullcontext():
                    rollout = play(boards, [player], part, detail)
                fault, own = (guarded.fault, guarded.transcript) if guarded else ("", transcript_of(agent))
                batch = boards.batch
                rival = mix[batch.opponent_numbers()[0]][0] if mix and isinstance(batch, TwoSidedBatch) else None
                players = self._players(spec.label, boards)
                yield AgentRollout(rollout, player.seconds, players, fault, own, transcript_of(rival))

    def warm_up(self, spec: AgentSpec, job: Job) -> None:
        """Have a spare copy of the agent make one move, so that loading kernels and tables is not on its clock."""
        with closing(self.task.make_batch(1, "Disabled")) as env, spec.made(env, 0) as agent:
            step = Boards(env.batch).reset(job.part(slice(1)))
            get_actions(agent, step.observations, step.masks, np.zeros(1, np.uint64))

    def _players(self, label: str, boards: Boards) -> list[tuple[str, ...]]:
        if not isinstance(batch := boards.batch, TwoSidedBatch):
            return [(label,)] * batch.size
        rivals = [each.label for each, _ in self.opponents] or [label]
        seats = zip(batch.opponent_numbers().tolist(), batch.position.seat.tolist(), strict=True)
        return [(label, rivals[number])[:: seat or 1] for number, seat in seats]
