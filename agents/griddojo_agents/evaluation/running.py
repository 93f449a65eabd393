"""`evaluate`."""

import dataclasses
import itertools
import os
import warnings
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_int
from griddojo.core.game import Game
from griddojo.core.paths import user_path
from griddojo.core.starts import read_starts
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.entries import entries_of
from griddojo_agents.evaluation.evaluator import Evaluator
from griddojo_agents.evaluation.summary import Evaluation
from griddojo_agents.runtime.documents import Place, output_path
from griddojo_agents.runtime.folders import LOCK, FolderBusyError, locked_folder, numbered
from griddojo_agents.runtime.workers import open_pool

DEFAULT_EPISODES = 100

_SELF_PLAY = (
    "With opponent=None each agent plays both sides, so these figures do not measure strength: a weak agent ends more "
    "games with a win. No differences are given. To compare agents, name an opponent such as {}, or hold a tournament."
)


def evaluate(
    env: Any,
    agents: Any,
    *,
    episodes: int | None = None,
    boards: Any = None,
    openings: Any = None,
    seed: int = 0,
    env_args: Mapping[str, Any] | None = None,
    optimal: bool = False,
    report: Place = None,
    csv: Place = None,
    replays: Place = None,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = False,
) -> list[Evaluation]:
    """Play each agent, a name or an object, on the same episodes: 100, unless `episodes` or given starts say.

    `env` is an id, or an env from `gym.make` with any wrappers. `env_args` changes its arguments. `agents` is one
    agent or a list, and the result has an `Evaluation` for each. A folder from `train(seeds=)` counts as one agent.

    Episode `k` is reset with `seed + k`. Against an opponent that is opening `k`, which is played from each side.
    `boards` is a file or a list of starts to play once each, and `openings` one of starts to play from each side.
    `optimal` also solves the puzzles, for the excess over their shortest solutions.

    `report` is an HTML page to write, `csv` a table of all episodes, and `replays` a folder for a replay of each.
    `workers` or a `ray` cluster share the episodes out, which does not change the results.
    """
    page, table = output_path(report, ".html"), output_path(csv, ".csv")
    task, seed = Task.of(env, env_args).varied(), check_int("seed", seed, 0)
    with task.make() as single:
        starts = _starts(task, single.game, episodes, boards, openings, seed)
    task_spec = TaskSpec.of(task, env)
    evaluator = Evaluator(task_spec, single.game, entries_of(agents, task_spec, seed), starts)
    if isinstance(single.game, TwoSidedGame) and not task_spec.opponents:
        warnings.warn(_SELF_PLAY.format(single.game.default_opponent), stacklevel=2)
    with ExitStack() as stack:
        pool = stack.enter_context(open_pool(workers, ray))
        folder = None if replays is None else _folder_for_replays(user_path(replays), stack)
        evaluator.play(pool, with_examples=page is not None, folder=folder, progress=progress)
        if optimal:
            evaluator.find_optimum(pool, progress)
    evaluations = [dataclasses.replace(row, replays=str(folder) if folder else None) for row in evaluator.summary()]
    if table:
        evaluator.write_table(table)
    if page:
        from griddojo_agents.evaluation.report import write_evaluation

        files = [os.fspath(given) for given in (boards, openings) if isinstance(given, str | os.PathLike)]
        write_evaluation(page, evaluator, evaluations, task.arguments, "".join(files))
    return evaluations


def _folder_for_replays(asked: Path, stack: ExitStack) -> Path:
    """The folder that was asked for, unless it has another evaluation's replays. It is ours while `stack` is open."""
    for folder in itertools.chain([asked], numbered(asked / "evaluation")):
        with ExitStack() as attempt, suppress(FolderBusyError):
            attempt.enter_context(locked_folder(folder, "writing replays"))
            stack.callback((folder / LOCK).unlink, missing_ok=True)
            if not any(any(folder.glob(f"[0-9]*-{ending}.json")) for ending in ("success", "failure")):
                stack.push(attempt.pop_all())
                break
    if folder != asked:
        warnings.warn(f"{asked} holds the replays of another evaluation. These go to {folder}.", stacklevel=3)
    return folder


def _starts(task: Task, game: Game, episodes: int | None, boards: Any, openings: Any, seed: int) -> Starts:
    if sum(given is not None for given in (episodes, boards, openings)) > 1:
        raise InputError("Give only one of episodes, boards and openings: given starts set the number of episodes.")
    if boards is not None:
        return Starts.from_boards(task, read_starts(boards, game), seed, game)
    if openings is None:
        return Starts.dealt(task, DEFAULT_EPISODES if episodes is None else episodes, seed)
    if not isinstance(game, TwoSidedGame):
        raise InputError(f"Openings are for Gomoku and other games of two sides. For {game.name}, give boards.")
    return Starts.from_openings(task, read_starts(openings, game), seed)
