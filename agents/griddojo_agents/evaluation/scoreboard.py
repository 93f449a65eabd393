"""Shares out agents' episodes, and gathers what happened in each."""

import dataclasses
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from griddojo.core.errors import check_int
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.text.rules import text_rules_of
from griddojo_agents.agent.baselines import games_with, load_part
from griddojo_agents.agent.kinds import BUILT_IN
from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.episodes.loop import EPISODE
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.seeds import MAX_EPISODES
from griddojo_agents.episodes.specs import by_concurrency, pool_for
from griddojo_agents.episodes.starts import BATCH_SIZE, Job, Starts
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.evaluation.folder import Folder
from griddojo_agents.evaluation.jobs import Example, JobResult, JobRunner, Key, Needs
from griddojo_agents.evaluation.mistakes import JobReview, Reviews, worst
from griddojo_agents.evaluation.results import Evaluation, Mistake
from griddojo_agents.evaluation.summary import Outcomes, Summary
from griddojo_agents.runtime.documents import write_csv
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import Pool

_EXAMPLES = 3  # of each agent's failures, and of its successes
_MANY_BOARDS = 1000
_SOLVED_A_JOB = 25
_USAGE = [field.name for field in dataclasses.fields(Usage)]


def check_episodes(agents: int, episodes: int) -> None:
    """A scoreboard holds every result in memory."""
    check_int("The episodes of all agents together", agents * episodes, 0, MAX_EPISODES)


class Scoreboard:
    def __init__(
        self, task: TaskSpec, game: Game, entries: list[Entry], starts: Starts, max_steps: int, *, review: bool = False
    ) -> None:
        self._task_spec, self._sides = task, game.sides() if isinstance(game, TwoSidedGame) else {}
        self.task, self.game, self.entries, self.starts = task.task, game, entries, starts
        #: For each entry, an EPISODE for each of its runs and episodes.
        self.results = [np.zeros((len(entry.specs), starts.count), EPISODE) for entry in entries]
        #: Each entry's first failures, and then its first successes.
        self.examples: list[list[Example]] = [[] for _ in entries]
        self.reviews = [Reviews(len(entry.specs), starts.count) if review else None for entry in entries]
        #: For each entry, what could mislead in its figures.
        self.cautions: list[list[str]] = [[] for _ in entries]
        self._usage: list[dict[int, Usage]] = [{} for _ in entries]  # of a language model, by episode
        self._is_reviewed = review
        self._max_steps, self._seen = max_steps, set[bytes]()
        self._seconds, self._reused = np.zeros(len(entries)), [0] * len(entries)
        self._shortest = np.full(starts.count, np.nan)
        self._boards = np.zeros(
            (starts.count if game.name in games_with("optimal_solver") else 0, *game.shape), np.int8
        )

    def play(
        self,
        pool: Pool,
        *,
        with_examples: bool,
        replays: Path | None = None,
        folder: Folder | None = None,
        time_limit: float | None = None,
        progress: bool = False,
    ) -> None:
        """`replays` gets a replay of every episode. `folder` gets each job's results, and has those that are done."""
        examples = self.starts.count if replays else _EXAMPLES * with_examples
        needs = Needs(examples, self._empty_review() if self._is_reviewed else None, moves=folder is not None)
        specs = {(row, run): spec for row, entry in enumerate(self.entries) for run, spec in enumerate(entry.specs)}
        count = 0

        def stored(folder: Folder, key: Key, job: Job) -> JobResult | None:
            lacks_replays = replays is not None and not all(self._has_replay(replays, key, n) for n in job.numbers)
            return folder.finished(
                key, job, self.game.shape, review=needs.review, any_moves=with_examples, all_moves=lacks_replays
            )

        def work(keys: list[Key], largest: int) -> Iterator[tuple[Key, Job, JobResult | None]]:
            for key in keys:
                in_batches = specs[key].takes_batches and specs[key].kind is not BUILT_IN
                for job in self.starts.jobs(in_batches=in_batches, largest=largest):
                    yield key, job, stored(folder, key, job) if folder else None

        def finished() -> Generator[tuple[Key, JobResult], None, None]:
            """With a language model each episode is a job, so that a server's fault costs no finished one."""
            for concurrency, keys in by_concurrency(specs, lambda key: self._task_spec.concurrency(specs[key])):
                jobs = work(keys, 1 if concurrency else BATCH_SIZE)
                with (
                    closing(JobRunner(self._task_spec, specs, needs, time_limit)) as runner,
                    closing(pool_for(concurrency, pool).map(runner, jobs)) as results,
                ):
                    yield from (result for _, result in results)

        with (
            progress_bar("episodes", len(specs) * self.starts.count, show=progress) as update,
            closing(finished()) as results,
        ):
            for key, done in results:
                if folder:
                    folder.add(key, done)
                if replays:
                    self._save_replays(key, done, replays)
                self._add(key, done)
                update(count := count + len(done.numbers), specs[key].label)

    def find_optimum(self, pool: Pool, progress: bool = False) -> None:
        """Solve the starts that any agent has solved, if the game has an optimal solver.

        If one is beyond the solver, none counts: a mean over the easy ones would mislead.
        """
        if not len(self._boards):
            return
        solved, done = np.flatnonzero(np.concatenate(self.results)["success"].max(axis=0)), 0
        jobs = [solved[start : start + _SOLVED_A_JOB] for start in range(0, len(solved), _SOLVED_A_JOB)]
        solve = partial(load_part(self.game.name, "optimal_solver"), self.task.game())
        with (
            progress_bar("optimal lengths", max(1, len(solved)), show=progress) as update,
            closing(pool.map(solve, (self._boards[job] for job in jobs))) as found,
        ):
            for index, lengths in found:
                if lengths is None:
                    self._shortest[:] = np.nan
                    return
                self._shortest[jobs[index]] = lengths
                update(done := done + len(lengths))

    def summary(self) -> list[Evaluation]:
        parts = zip(self.entries, self.results, self._seconds, self.reviews, strict=True)
        rows = [
            Outcomes(entry.label, results, seconds, bool(entry.runs), reviews)
            for entry, results, seconds, reviews in parts
        ]
        returns = self.game.return_range(self._max_steps)
        longest = self._max_steps
        if moves := self.game.most_moves:
            longest = min(longest, (moves + 1) // 2 if self._task_spec.opponents else moves)
        evaluations = Summary(rows, self.starts.origins, self._sides, returns, longest).evaluations(self._shortest)
        return [
            dataclasses.replace(
                row,
                cautions=(*own, *self._few_boards(), *(row.cautions or ())) or None,
                usage=Usage.total(usage.values()) if usage else None,
                reused=reused or None,
            )
            for row, own, usage, reused in zip(evaluations, self.cautions, self._usage, self._reused, strict=True)
        ]

    def mistakes(self) -> list[Mistake]:
        return worst(mistake for reviews in self.reviews if reviews for mistake in reviews.mistakes())

    def write_table(self, path: Path) -> None:
        headings = ["agent", "episode", "seed", "success", "return", "length", "illegal_actions"]
        headings += ["colour", "points"] if self.results[0]["colour"].all() else []
        headings += [] if np.isnan(self._shortest).all() else ["optimal_length"]
        headings += ["run"] if any(entry.runs for entry in self.entries) else []
        forfeits = ["forfeit", "opponent_forfeit"] if self._task_spec.opponents else ["forfeit"]
        write_csv(path, [*headings, *forfeits, *(_USAGE if any(self._usage) else ())], self._rows())

    def _empty_review(self) -> JobReview:
        """It notes the options by which its mistakes are written, where they are not the usual ones."""
        ours = self.game.options()
        usual = type(self.game)(**self.game.portable(ours)).options()
        names = text_rules_of(self.game).notation_options
        return JobReview(notation={name: ours[name] for name in names if ours[name] != usual[name]})

    def _few_boards(self) -> list[str]:
        starts = self.starts.different
        if len(self._seen) >= min(starts / 2, _MANY_BOARDS):
            return []
        return [
            f"These {starts:,} starts hold only {len(self._seen):,} different boards, so the figures say how the "
            "agents do on those few, and not on the game."
        ]

    def _save_replays(self, key: Key, done: JobResult, folder: Path) -> None:
        """One that is there already may have been annotated since."""
        for is_success, episode, replay in done.examples:
            if not (done.is_reused and self._has_replay(folder, key, episode)):
                replay.save(folder / self._replay_name(key, episode, is_success))

    def _has_replay(self, folder: Path, key: Key, episode: int) -> bool:
        return any((folder / self._replay_name(key, episode, is_success)).exists() for is_success in (False, True))

    def _replay_name(self, key: Key, episode: int, is_success: bool) -> str:
        agent = "-".join([str(key[0] + 1), *self.entries[key[0]].runs[key[1] : key[1] + 1]])
        return f"{agent}-{episode:0{len(str(self.starts.count - 1))}}-{'success' if is_success else 'failure'}.json"

    def _add(self, key: Key, done: JobResult) -> None:
        row, run = key
        self.results[row][run, done.numbers] = done.results
        self._seconds[row] += done.seconds
        self._reused[row] += len(done.numbers) * done.is_reused
        self._usage[row].update(zip(done.numbers.tolist(), done.usage, strict=False))
        if done.review and (reviews := self.reviews[row]):
            reviews.add(run, done.numbers, done.review)
        if len(self._boards):
            self._boards[done.numbers] = done.boards
        if len(self._seen) < _MANY_BOARDS:
            self._seen.update(board.tobytes() for board in done.boards)
        found = sorted([*self.examples[row], *done.examples], key=lambda e: (e.episode, e.replay.players))
        kinds = ([example for example in found if example.is_success == kind] for kind in (False, True))
        self.examples[row] = [example for kind in kinds for example in kind[:_EXAMPLES]]

    def _rows(self) -> Iterator[dict[str, Any]]:
        names = {side: name for name, side in self._sides.items()}
        for entry, results, usage in zip(self.entries, self.results, self._usage, strict=True):
            for (run, number), result in np.ndenumerate(results):
                row, shortest = dict(zip(EPISODE.names or (), result.item(), strict=True)), self._shortest[number]
                yield row | {
                    "agent": entry.label,
                    "run": entry.runs[run] if entry.runs else "",
                    "episode": number,
                    "seed": self.starts.seed_of(number),
                    **{name: int(row[name]) for name in ("success", "forfeit", "opponent_forfeit")},
                    "return": round(row["reward"], 9),
                    "colour": names.get(row["colour"], ""),
                    "optimal_length": "" if np.isnan(shortest) else int(shortest),
                    **(vars(usage[number]) if usage else dict.fromkeys(_USAGE, "")),
                }
