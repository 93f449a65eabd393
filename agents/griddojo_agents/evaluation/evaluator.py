"""Shares out agents' episodes, and gathers what happened in each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.registry import BUILT_INS, OPTIMAL_SOLVERS, optimal_solver
from griddojo_agents.episodes.loop import EPISODE
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.replaying import agent_replay
from griddojo_agents.episodes.specs import AgentSpec
from griddojo_agents.episodes.starts import MAX_EPISODES, Job, Starts
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.evaluation.summary import Evaluation, Outcomes, summarise
from griddojo_agents.replays import Replay
from griddojo_agents.runtime.documents import write_csv
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import Pool

_EXAMPLES = 3  # of each agent's failures, and of its successes


class Example(NamedTuple):
    is_success: bool
    episode: int
    replay: Replay


class _Done(NamedTuple):
    numbers: Array
    results: Array
    seconds: float
    boards: Array  # the starts
    examples: list[Example]


class Evaluator:
    def __init__(self, task: TaskSpec, game: Game, entries: list[Entry], starts: Starts) -> None:
        agents = sum(len(entry.specs) for entry in entries)
        check_int("The episodes of all agents together", agents * starts.count, 1, MAX_EPISODES)
        self._task_spec, self._sides = task, game.sides() if isinstance(game, TwoSidedGame) else {}
        self.task, self.game, self.entries, self.starts = task.task, game, entries, starts
        #: For each entry, an EPISODE for each of its runs and episodes.
        self.results = [np.zeros((len(entry.specs), starts.count), EPISODE) for entry in entries]
        #: Each entry's first failures, and then its first successes.
        self.examples: list[list[Example]] = [[] for _ in entries]
        self._seconds = np.zeros(len(entries))
        self._shortest = np.full(starts.count, np.nan)
        self._boards = np.zeros((starts.count if game.name in OPTIMAL_SOLVERS else 0, *game.shape), np.int8)

    def play(self, pool: Pool, *, with_examples: bool, folder: Path | None = None, progress: bool = False) -> None:
        """`folder` gets a replay of every episode."""
        kept = self.starts.count if folder else _EXAMPLES if with_examples else 0
        specs = {(row, run): spec for row, entry in enumerate(self.entries) for run, spec in enumerate(entry.specs)}
        jobs = (
            (key, job)
            for key, spec in specs.items()
            for job in self.starts.jobs(in_batches=spec.takes_batches and spec.head not in BUILT_INS)
        )
        with progress_bar("episodes", len(specs) * self.starts.count, show=progress) as update:
            count = 0
            for _, ((row, run), done) in pool.map(_Worker(self._task_spec, specs, kept), jobs):
                self._add(row, run, done, folder)
                update(count := count + len(done.numbers), specs[row, run].label)

    def find_optimum(self, pool: Pool, progress: bool = False) -> None:
        """Solve the starts that any agent has solved, if the game has an optimal solver."""
        if not len(self._boards):
            return
        solved = np.concatenate(self.results)["success"].max(axis=0)
        with progress_bar("optimal lengths", max(1, solved.sum()), show=progress) as update:
            self._shortest = optimal_solver(self.game.name)(self._boards, solved, pool, update)

    def summary(self) -> list[Evaluation]:
        parts = zip(self.entries, self.results, self._seconds, strict=True)
        rows = [Outcomes(entry.label, results, seconds, bool(entry.runs)) for entry, results, seconds in parts]
        return summarise(rows, self.starts.origins, self._shortest, self._sides)

    def write_table(self, path: Path) -> None:
        headings = ["agent", "episode", "seed", "success", "return", "length", "illegal_actions"]
        headings += ["colour", "points"] if self.results[0]["colour"].all() else []
        headings += [] if np.isnan(self._shortest).all() else ["optimal_length"]
        headings += ["run"] if any(entry.runs for entry in self.entries) else []
        write_csv(path, [*headings, "forfeit"], self._rows())

    def _add(self, row: int, run: int, done: _Done, folder: Path | None) -> None:
        self.results[row][run, done.numbers] = done.results
        self._seconds[row] += done.seconds
        if len(self._boards):
            self._boards[done.numbers] = done.boards
        agent = "-".join([str(row + 1), *self.entries[row].runs[run : run + 1]])
        for is_success, episode, replay in done.examples if folder else ():
            number = f"{episode:0{len(str(self.starts.count - 1))}}"
            replay.save(Path(folder or "", f"{agent}-{number}-{'success' if is_success else 'failure'}.json"))
        found = sorted([*self.examples[row], *done.examples], key=lambda e: (e.episode, e.replay.players))
        kinds = ([example for example in found if example.is_success == kind] for kind in (False, True))
        self.examples[row] = [example for kind in kinds for example in kind[:_EXAMPLES]]

    def _rows(self) -> Iterator[dict[str, Any]]:
        names = {side: name for name, side in self._sides.items()}
        for entry, results in zip(self.entries, self.results, strict=True):
            for (run, number), result in np.ndenumerate(results):
                row, shortest = dict(zip(EPISODE.names or (), result.item(), strict=True)), self._shortest[number]
                yield row | {
                    "agent": entry.label,
                    "run": entry.runs[run] if entry.runs else "",
                    "episode": number,
                    "seed": self.starts.seed_of(number),
                    "success": int(row["success"]),
                    "forfeit": int(row["forfeit"]),
                    "return": round(row["reward"], 9),
                    "colour": names.get(row["colour"], ""),
                    "optimal_length": "" if np.isnan(shortest) else int(shortest),
                }


class _Worker:
    """Plays a job, and keeps the replays of its first failures and its first successes, `kept` of each."""

    def __init__(self, task: TaskSpec, specs: dict[Any, AgentSpec], kept: int) -> None:
        self._task, self._specs, self._kept = task, specs, kept
        self._cold = {key for key, spec in specs.items() if spec.is_ours}

    def __call__(self, work: tuple[Any, Job]) -> tuple[Any, _Done]:
        key, job = work
        spec = self._specs[key]
        if key in self._cold:
            self._task.warm_up(spec, job)
            self._cold.remove(key)
        results, boards, seconds, examples = [], [], 0.0, []
        left = {False: self._kept, True: self._kept}
        for played in self._task.play(spec, job, "moves" if self._kept else "none"):
            rollout = played.rollout
            results.append(rollout.results)
            boards.append(rollout.first.board)
            seconds += played.seconds
            for row, is_success in enumerate(rollout.results["success"].tolist()):
                if left[is_success]:
                    left[is_success] -= 1
                    replay = agent_replay(played, row, spec.label)
                    examples.append(Example(is_success, int(rollout.job.numbers[row]), replay))
        return key, _Done(job.numbers, np.concatenate(results), seconds, np.concatenate(boards), examples)
