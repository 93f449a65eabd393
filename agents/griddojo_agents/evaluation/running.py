"""`evaluate`."""

import os
from collections.abc import Mapping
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
from griddojo_agents.evaluation.evaluator import Evaluator
from griddojo_agents.evaluation.summary import Evaluation
from griddojo_agents.runtime.documents import Place, output_path
from griddojo_agents.runtime.workers import open_pool

DEFAULT_EPISODES = 100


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

    `env` is an id or an env from `gym.make`; its wrappers are not used. `agents` is one agent or a list.
    Episode `k` is reset with `seed + k`. In Gomoku that is opening `k`, which is played with each colour.
    `boards` is a file or a list of starts, and `openings` one of Gomoku starts to play with each colour.
    `optimal` also solves the puzzles, for the excess over their shortest solutions.
    `report` is an HTML page to write, `csv` a table of all episodes, and `replays` a folder for a replay of each.
    """
    page, table = output_path(report, ".html"), output_path(csv, ".csv")
    task, seed = Task.of(env, env_args).varied(), check_int("seed", seed, 0)
    with task.make() as single:
        starts = _starts(task, single.game, episodes, boards, openings, seed)
    task_spec = TaskSpec.of(task, env)
    specs = task_spec.agent_specs(agents, seed)
    folder = None if replays is None else user_path(replays)
    evaluator = Evaluator(task_spec, single.game, specs, starts)
    with open_pool(workers, ray) as pool:
        evaluator.play(pool, with_examples=page is not None, folder=folder, progress=progress)
        if optimal:
            evaluator.find_optimum(pool, progress)
    evaluations = evaluator.summary()
    if table:
        evaluator.write_table(table)
    if page:
        from griddojo_agents.evaluation.report import write_evaluation

        files = [os.fspath(given) for given in (boards, openings) if isinstance(given, str | os.PathLike)]
        write_evaluation(page, evaluator, evaluations, "".join(files))
    return evaluations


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
