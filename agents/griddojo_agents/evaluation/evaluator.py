"""Shares out agents' episodes, and gathers what happened in each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.game import Game
from griddojo.gomoku.notation import COLOUR_NAMES
from griddojo_agents.agent.registry import BUILT_INS
from griddojo_agents.episodes.playing import EPISODE, play_lot, warm_up
from griddojo_agents.episodes.replaying import replay_of
from griddojo_agents.episodes.specs import AgentSpec, Stage
from griddojo_agents.episodes.starts import MAX_EPISODES, Lot, Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.summary import Evaluation, summarise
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
    agent: int
    numbers: Array
    results: Array
    seconds: float
    boards: Array  # the starts
    examples: list[Example]


class Evaluator:
    def __init__(self, task: Task, game: Game, entrants: list[AgentSpec], starts: Starts) -> None:
        check_int("The episodes of all agents together", len(entrants) * starts.count, 1, MAX_EPISODES)
        self.task, self.game, self.entrants, self.starts = task, game, entrants, starts
        self.results = np.zeros((len(entrants), starts.count), EPISODE)
        #: Each agent's first failures, and then its first successes.
        self.examples: list[list[Example]] = [[] for _ in entrants]
        self._seconds = np.zeros(len(entrants))
        self._shortest = np.full(starts.count, np.nan)
        self._puzzles = np.zeros((starts.count if game.name == "puzzle" else 0, *game.shape), np.int8)

    def play(self, pool: Pool, *, with_examples: bool, folder: Path | None = None, progress: bool = False) -> None:
        """`folder` gets a replay of every episode."""
        kept = self.starts.count if folder else _EXAMPLES if with_examples else 0
        jobs = (
            (index, lot)
            for index, entrant in enumerate(self.entrants)
            for lot in self.starts.lots(in_batches=entrant.takes_batches and entrant.head not in BUILT_INS)
        )
        with progress_bar("episodes", self.results.size, show=progress) as update:
            count = 0
            for _, done in pool.map(_Worker(Stage.of(self.task), self.entrants, kept), jobs):
                self._add(done, folder)
                update(count := count + len(done.numbers), self.entrants[done.agent].label)

    def find_optimum(self, pool: Pool, progress: bool = False) -> None:
        from griddojo_agents.baselines.puzzle.optimum import shortest_lengths

        solved = self.results["success"].max(axis=0)
        with progress_bar("optimal lengths", max(1, solved.sum()), show=progress) as update:
            self._shortest = shortest_lengths(self._puzzles, solved, pool, update)

    def summary(self) -> list[Evaluation]:
        labels = [entrant.label for entrant in self.entrants]
        return summarise(labels, self.results, self._seconds, self.starts.origins, self._shortest)

    def write_table(self, path: Path) -> None:
        headings = ["agent", "episode", "seed", "success", "return", "length", "illegal_actions"]
        headings += ["colour", "points"] if self.results["colour"].all() else []
        headings += [] if np.isnan(self._shortest).all() else ["optimal_length"]
        write_csv(path, headings, self._rows())

    def _add(self, done: _Done, folder: Path | None) -> None:
        self.results[done.agent, done.numbers] = done.results
        self._seconds[done.agent] += done.seconds
        if len(self._puzzles):
            self._puzzles[done.numbers] = done.boards
        for is_success, episode, replay in done.examples if folder else ():
            number = f"{episode:0{len(str(self.starts.count - 1))}}"
            replay.save(Path(folder or "", f"{done.agent + 1}-{number}-{'success' if is_success else 'failure'}.json"))
        found = sorted([*self.examples[done.agent], *done.examples], key=lambda example: example.episode)
        kinds = ([example for example in found if example.is_success == kind] for kind in (False, True))
        self.examples[done.agent] = [example for kind in kinds for example in kind[:_EXAMPLES]]

    def _rows(self) -> Iterator[dict[str, Any]]:
        for entrant, results in zip(self.entrants, self.results, strict=True):
            for number, (result, shortest) in enumerate(zip(results, self._shortest, strict=True)):
                row = dict(zip(EPISODE.names or (), result.item(), strict=True))
                yield row | {
                    "agent": entrant.label,
                    "episode": number,
                    "seed": self.starts.seed_of(number),
                    "success": int(row["success"]),
                    "return": round(row["reward"], 9),
                    "colour": COLOUR_NAMES.get(row["colour"], "").lower(),
                    "optimal_length": "" if np.isnan(shortest) else int(shortest),
                }


class _Worker:
    """Plays a lot, and keeps the replays of its first failures and its first successes, `kept` of each."""

    def __init__(self, stage: Stage, entrants: list[AgentSpec], kept: int) -> None:
        self._stage, self._entrants, self._kept = stage, entrants, kept
        self._cold = {index for index, entrant in enumerate(entrants) if entrant.is_ours}

    def __call__(self, job: tuple[int, Lot]) -> _Done:
        index, lot = job
        if index in self._cold:
            warm_up(self._stage, self._entrants[index], lot)
            self._cold.remove(index)
        results, boards, seconds, examples = [], [], 0.0, []
        left = {False: self._kept, True: self._kept}
        for played in play_lot(self._stage, self._entrants[index], lot, "moves" if self._kept else "none"):
            results.append(played.results)
            boards.append(played.first.board)
            seconds += played.seconds
            for row, is_success in enumerate(played.results["success"].tolist()):
                if left[is_success]:
                    left[is_success] -= 1
                    examples.append(Example(is_success, int(played.lot.numbers[row]), replay_of(played, row)))
        return _Done(index, lot.numbers, np.concatenate(results), seconds, np.concatenate(boards), examples)
