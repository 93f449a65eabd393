"""`evaluate`."""

import dataclasses
import hashlib
import json
import os
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_flag
from griddojo.core.game import Game
from griddojo.core.paths import user_path
from griddojo.core.starts import read_starts
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.names import name_to_compare
from griddojo_agents.agent.remote import advice_on_resuming
from griddojo_agents.episodes.guarded import check_time_limit
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.starts import Starts, first_seed
from griddojo_agents.episodes.tasks import Task, as_json, wrappers_of
from griddojo_agents.evaluation.entries import entries_of
from griddojo_agents.evaluation.evaluator import Evaluator
from griddojo_agents.evaluation.folder import Settings, claim_replays, open_folder
from griddojo_agents.evaluation.overlap import overlaps
from griddojo_agents.evaluation.results import Evaluation
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.runtime.documents import Place, output_path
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
    replicate: int = 0,
    env_args: Mapping[str, Any] | None = None,
    optimal: bool = False,
    review: bool = False,
    mistakes: Place = None,
    time_limit: float | None = None,
    out: Place = None,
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
    So `seed=1` repeats all but one of the episodes of `seed=0`: for an independent set, pass `replicate=1`.
    `boards` is a file or a list of starts to play once each, and `openings` one of starts to play from each side.
    `optimal` also solves the puzzles, for the excess over their shortest solutions.

    `review` grades each of the agents' moves. `mistakes` is then a text file for the positions where they went
    wrong, which `boards=` reads.

    `report` is an HTML page to write, `csv` a table of all episodes, and `replays` a folder for a replay of each.
    The folder `out` gets the results as they come, and an evaluation that is there already is resumed.
    With a `time_limit`, an agent forfeits an episode by taking more seconds for a move, or by failing.
    `workers` or a `ray` cluster share the episodes out, which does not change the results.
    Episodes with an `llm:` agent are played on threads instead. If its server fails, this raises `ServerError`.
    """
    page, table = output_path(report, ".html"), output_path(csv, ".csv")
    positions, review = output_path(mistakes, ".txt"), check_flag("review", review) or mistakes is not None
    task, seed = Task.of(env, env_args).varied(), first_seed(seed, replicate)
    time_limit = check_time_limit(time_limit)
    with task.make() as single:
        starts = _starts(task, single.game, episodes, boards, openings, seed)
    if review:
        Judge(single).close()  # which refuses a game that has no grader
    task_spec = TaskSpec.of(task, env)
    evaluator = Evaluator(
        task_spec, single.game, entries_of(agents, task_spec, seed), starts, single.max_steps, review=review
    )
    for row, caution in overlaps(evaluator.entries, task, single.game, starts):
        evaluator.cautions[row].append(caution)
        warnings.warn(caution, stacklevel=2)
    if isinstance(single.game, TwoSidedGame) and not task_spec.opponents:
        warnings.warn(_SELF_PLAY.format(single.game.default_opponent), stacklevel=2)
    with ExitStack() as stack:
        pool = stack.enter_context(open_pool(workers, ray))
        stack.enter_context(advice_on_resuming(out))
        folder = None
        if out is not None:
            folder = stack.enter_context(open_folder(user_path(out), _settings(evaluator, task, env, time_limit)))
        games = None if replays is None else claim_replays(user_path(replays), folder, stack)
        evaluator.play(
            pool, with_examples=page is not None, replays=games, folder=folder, time_limit=time_limit, progress=progress
        )
        if optimal:
            evaluator.find_optimum(pool, progress)
    evaluations = [dataclasses.replace(row, replays=str(games) if games else None) for row in evaluator.summary()]
    if folder:
        evaluator.write_table(folder.path / "episodes.csv")
        if review:
            evaluator.write_mistakes(folder.path / "mistakes.txt")
    if positions:
        evaluator.write_mistakes(positions)
    if table:
        evaluator.write_table(table)
    if page:
        from griddojo_agents.evaluation.report import write_evaluation

        files = [os.fspath(given) for given in (boards, openings) if isinstance(given, str | os.PathLike)]
        write_evaluation(page, evaluator, evaluations, task.arguments, "".join(files))
    return evaluations


def _settings(evaluator: Evaluator, task: Task, env: Any, time_limit: float | None) -> Settings:
    starts, arguments = evaluator.starts, as_json(task.arguments)
    if isinstance(opponent := arguments.get("opponent"), str):
        arguments["opponent"] = name_to_compare(opponent)
    return Settings(
        env=task.id,
        arguments=arguments,
        wrappers=wrappers_of(env),
        agents=[" ".join([name_to_compare(entry.name), *entry.runs]) for entry in evaluator.entries],
        episodes=starts.count,
        seed=starts.seed,
        starts=hashlib.sha256(json.dumps(as_json(starts.given)).encode()).hexdigest() if starts.given else None,
        time_limit=time_limit,
    )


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
